package app.banana.phone;

import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** What one notification shows. */
final class Request {
  /** Android cuts a notification's text here. */
  static final int MAX_TEXT_CHARACTERS = 1024;

  /** About one line of a pop-up. */
  private static final int POP_UP_CHARACTERS = 32;

  final String id;
  final String title;
  final String body;
  final boolean approvable;
  /** It only tells of a question or a finished turn, and has no buttons. */
  final boolean isNews;
  /** A tap carries this, so it counts only for a request that reads exactly as the one that was tapped. */
  final String fingerprint;

  Request(String id, String title, String body, boolean approvable) {
    this(id, title, body, approvable, false);
  }

  private Request(String id, String title, String body, boolean approvable, boolean isNews) {
    this.isNews = isNews;
    this.id = id;
    this.title = cut(title);
    this.body = cut(body);
    this.approvable = approvable && this.body.equals(body);
    this.fingerprint = digestOf(Scripts.quote(id) + Scripts.quote(title) + Scripts.quote(body) + approvable);
  }

  static Request news(String id, String title, String body) {
    return new Request(id, title, body, false, true);
  }

  /** A pop-up has the buttons but only the start of the text, and nobody should approve a command's start. */
  boolean mayPopUp() {
    return !approvable || (body.length() <= POP_UP_CHARACTERS && !body.contains("\n"));
  }

  private static String cut(String text) {
    return text.length() <= MAX_TEXT_CHARACTERS ? text : text.substring(0, MAX_TEXT_CHARACTERS - 1) + "…";
  }

  private static String digestOf(String text) {
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8));

      return new BigInteger(1, digest).toString(16);
    } catch (NoSuchAlgorithmException error) {
      throw new IllegalStateException("Every Android has SHA-256.", error);
    }
  }
}
