package app.banana.phone;

/** All the JavaScript that the shell runs in the page. */
final class Scripts {
  private Scripts() {}

  static String tap(String id, Tap tap) {
    return "window.bananaPage.onTap(" + quote(id) + "," + quote(tap.word()) + ")";
  }

  static String goTo(String fragment) {
    return "location.hash=" + quote(fragment);
  }

  /** A string literal, in which anything but a letter or a digit is escaped. */
  static String quote(String text) {
    StringBuilder literal = new StringBuilder("\"");

    for (char unit : text.toCharArray()) {
      if (unit < 0x80 && Character.isLetterOrDigit(unit)) {
        literal.append(unit);
      } else {
        literal.append("\\u").append(Integer.toHexString(0x10000 | unit).substring(1));
      }
    }

    return literal.append('"').toString();
  }
}
