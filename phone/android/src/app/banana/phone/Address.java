package app.banana.phone;

import java.net.IDN;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A relay's address, spelled as the WebView spells it, and the pairing link that may have come with it. */
final class Address {
  enum Fault { NOT_HTTPS, MALFORMED, CUT_LINK }

  static final class Refused extends Exception {
    private static final long serialVersionUID = 1;

    final Fault fault;

    Refused(Fault fault) {
      this.fault = fault;
    }
  }

  static final int MAX_CHARACTERS = 2048;

  private static final int HTTPS_PORT = 443;
  private static final int MAX_PORT = 65535;
  private static final Pattern PARTS = Pattern.compile(
      "(?:([a-zA-Z]+)://)?(\\[[0-9a-fA-F:]+\\]|[^/:?#]+)(?::([0-9]{1,5}))?(/[^?#]*)?(?:\\?[^#]*)?(#.*)?");
  private static final Pattern HOST = Pattern.compile("\\[[0-9a-f:]+\\]|[a-z0-9_][a-z0-9_.-]*");
  private static final Pattern PATH = Pattern.compile("[a-zA-Z0-9_.~%/+@-]*");
  private static final Pattern PAIRING = Pattern.compile("#pair=[a-zA-Z0-9_-]{22}\\.[a-zA-Z0-9_-]{22}");
  private static final Pattern LINK_IN_TEXT = Pattern.compile("https?://\\S*[a-zA-Z0-9_/-]");

  /** With the port, unless that is 443. */
  final String host;
  /** Where the app is. It ends in a slash. */
  final String url;
  /** The fragment of a pairing link, or null. It is a secret, and is never stored. */
  final String pairing;

  private Address(String host, String path, String pairing) {
    this.host = host;
    this.url = "https://" + host + path;
    this.pairing = pairing;
  }

  /** Takes a bare host too. */
  static Address parse(String typed) throws Refused {
    Matcher parts = PARTS.matcher(typed.trim());

    if (typed.length() > MAX_CHARACTERS || !parts.matches()) {
      throw new Refused(Fault.MALFORMED);
    }

    String scheme = parts.group(1);

    if (scheme != null && !scheme.equalsIgnoreCase("https") && !scheme.equalsIgnoreCase("wss")) {
      throw new Refused(Fault.NOT_HTTPS);
    }

    String host = hostOf(parts.group(2)) + portOf(parts.group(3));

    return new Address(host, pathOf(parts.group(4)), pairingOf(parts.group(5)));
  }

  /** The first link in text that another app has shared, which may have words around it. */
  static Address find(String shared) throws Refused {
    Matcher link = LINK_IN_TEXT.matcher(shared.substring(0, Math.min(shared.length(), MAX_CHARACTERS)));

    return parse(link.find() ? link.group() : shared);
  }

  /** The slash ends the host, so neither a longer name nor a user name can pass for it. */
  boolean isSameOrigin(String other) {
    return other.startsWith("https://" + host + "/");
  }

  boolean isApp(String other) {
    return other.equals(url) || other.startsWith(url + "#");
  }

  private static String hostOf(String typed) throws Refused {
    String host;

    try {
      host = IDN.toASCII(typed).toLowerCase(Locale.ROOT);
    } catch (IllegalArgumentException error) {
      throw new Refused(Fault.MALFORMED);
    }

    if (!HOST.matcher(host).matches()) {
      throw new Refused(Fault.MALFORMED);
    }

    return host;
  }

  private static String portOf(String typed) throws Refused {
    int port = typed == null ? HTTPS_PORT : Integer.parseInt(typed);

    if (port == 0 || port > MAX_PORT) {
      throw new Refused(Fault.MALFORMED);
    }

    return port == HTTPS_PORT ? "" : ":" + port;
  }

  private static String pathOf(String typed) throws Refused {
    String path = typed == null ? "/" : typed.replaceFirst("/index\\.html$", "").replaceFirst("/*$", "/");

    if (!PATH.matcher(path).matches() || path.contains("/./") || path.contains("/../")) {
      throw new Refused(Fault.MALFORMED);
    }

    return path;
  }

  private static String pairingOf(String fragment) throws Refused {
    if (fragment == null || !fragment.startsWith("#pair=")) {
      return null;
    }

    if (!PAIRING.matcher(fragment).matches()) {
      throw new Refused(Fault.CUT_LINK);
    }

    return fragment;
  }
}
