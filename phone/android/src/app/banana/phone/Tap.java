package app.banana.phone;

import java.util.Locale;

/** The `Tap` of phone/native.ts. */
enum Tap {
  APPROVE, DENY, OPEN;

  String word() {
    return name().toLowerCase(Locale.ROOT);
  }
}
