package app.banana.phone;

import java.util.LinkedHashMap;
import java.util.Map;

/** The requests that wait, and which taps count. A closed request is forgotten, so a late tap does nothing. */
final class Requests {
  interface Tray {
    void show(Request request);

    void close(String id);

    void closeAll();
  }

  interface Page {
    void run(String script);
  }

  /** Android 10 drops an app's notifications past 25. */
  static final int MAX_SHOWN = 20;
  static final long HOLD_MS = 30_000;

  private final Tray tray;
  private final Page page;
  private final Map<String, Request> shown = new LinkedHashMap<>();
  private HeldTap held;

  private static final class HeldTap {
    final String fingerprint;
    final Tap tap;
    final long untilMs;

    HeldTap(String fingerprint, Tap tap, long untilMs) {
      this.fingerprint = fingerprint;
      this.tap = tap;
      this.untilMs = untilMs;
    }
  }

  Requests(Tray tray, Page page) {
    this.tray = tray;
    this.page = page;
  }

  void show(Request request, long nowMs) {
    if (shown.size() >= MAX_SHOWN && !shown.containsKey(request.id)) {
      return;
    }

    shown.put(request.id, request);
    tray.show(request);

    if (held != null && held.fingerprint.equals(request.fingerprint)) {
      if (nowMs <= held.untilMs) {
        deliver(request, held.tap);
      }

      held = null;
    }
  }

  void close(String id) {
    shown.remove(id);
    tray.close(id);
  }

  /** The page is gone. The next one shows again whatever still waits. */
  void clear() {
    shown.clear();
    tray.closeAll();
  }

  /**
   * A notification can outlive its page, as when Android ends the process. The latest tap on such a one is held
   * until a new page shows the same request.
   */
  void tap(String fingerprint, Tap tap, long nowMs) {
    for (Request request : shown.values()) {
      if (request.fingerprint.equals(fingerprint)) {
        deliver(request, tap);

        return;
      }
    }

    held = new HeldTap(fingerprint, tap, nowMs + HOLD_MS);
  }

  private void deliver(Request request, Tap tap) {
    if (tap != Tap.APPROVE || request.approvable) {
      page.run(Scripts.tap(request.id, tap));
    }
  }
}
