package app.banana.phone;

import android.net.Uri;
import android.os.Handler;
import android.os.Looper;
import android.os.SystemClock;
import android.util.AndroidRuntimeException;
import android.webkit.ValueCallback;

/** Keeps one page of the relay's app running, and loads another when it fails. For the main thread only. */
final class Connection implements Requests.Page {
  interface Screen {
    void draw();

    void askForRelay();

    void pickPhotos(ValueCallback<Uri[]> callback);
  }

  private enum State { OFF, LOADING, READY, FAILED }

  static final long LOAD_TIMEOUT_MS = 30_000;
  static final long FIRST_RETRY_MS = 2000;
  static final long LONGEST_RETRY_MS = 60_000;

  private final Banana banana;
  private final Requests requests;
  private final Handler main = new Handler(Looper.getMainLooper());

  private State state = State.OFF;
  private Address relay;
  private PageView page;
  private Screen screen;
  private String cause;
  private String unusedPairing;
  private long retryMs = FIRST_RETRY_MS;
  private long readySinceMs;

  private final Runnable retry = new Runnable() {
    @Override
    public void run() {
      load();
    }
  };

  private final Runnable giveUp = new Runnable() {
    @Override
    public void run() {
      onFailure(banana.getString(R.string.cause_silent));
    }
  };

  Connection(Banana banana) {
    this.banana = banana;
    this.requests = new Requests(banana.notifications, this);
  }

  /** Leaves a page of the same relay running, and cuts short the wait after a failure. */
  void start(Address wanted) {
    if (page == null || !relay.url.equals(wanted.url)) {
      relay = wanted;
      load();
    }
  }

  void stop() {
    dropPage();
    unusedPairing = null;
    enter(State.OFF);
  }

  /** Hands a pairing link to the page of its relay, which asks the user before it pairs. */
  void offer(Address link) {
    start(link);
    unusedPairing = link.pairing;
    passPairing();
  }

  void attach(Screen shown) {
    screen = shown;
  }

  void detach(Screen gone) {
    if (screen != gone) {
      return;
    }

    screen = null;

    // Chromium freezes a WebView that has left a window, but not one that has never been in any.
    if (page != null) {
      load();
    }
  }

  /** Null between a failure and the next try, and when turned off. */
  PageView page() {
    return page;
  }

  boolean isReady() {
    return state == State.READY;
  }

  String status() {
    switch (state) {
      case LOADING:
        return banana.getString(R.string.status_loading, relay.host);
      case READY:
        return banana.getString(R.string.status_ready, relay.host);
      case FAILED:
        return banana.getString(R.string.status_failed, relay.host, cause);
      default:
        return banana.getString(R.string.status_off);
    }
  }

  void tap(String fingerprint, Tap tap) {
    banana.wakefulness.stayAwake();
    requests.tap(fingerprint, tap, SystemClock.elapsedRealtime());
  }

  @Override
  public void run(String script) {
    page.evaluateJavascript(script, null);
  }

  void showRequest(Request request) {
    if (isReady()) {
      requests.show(request, SystemClock.elapsedRealtime());
    }
  }

  void closeRequest(String id) {
    requests.close(id);
  }

  void askForRelay() {
    if (screen != null) {
      screen.askForRelay();
    }
  }

  void pickPhotos(ValueCallback<Uri[]> callback) {
    if (screen == null) {
      callback.onReceiveValue(null);
    } else {
      screen.pickPhotos(callback);
    }
  }

  void onLoading() {
    requests.clear();
    main.removeCallbacks(giveUp);
    main.postDelayed(giveUp, LOAD_TIMEOUT_MS);
    enter(State.LOADING);
  }

  void onReady() {
    main.removeCallbacks(giveUp);
    readySinceMs = SystemClock.elapsedRealtime();
    enter(State.READY);
    passPairing();
  }

  void onFailure(String why) {
    // A page that dies soon after each start must not be loaded in a tight loop.
    if (isReady() && SystemClock.elapsedRealtime() - readySinceMs >= LONGEST_RETRY_MS) {
      retryMs = FIRST_RETRY_MS;
      banana.wakefulness.stayAwake();
    }

    dropPage();
    cause = why;
    main.postDelayed(retry, retryMs);
    retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
    enter(State.FAILED);
  }

  private void load() {
    dropPage();

    try {
      page = new PageView(banana, this, relay);
    } catch (AndroidRuntimeException error) {
      onFailure(banana.getString(R.string.cause_no_webview));

      return;
    }

    onLoading();
    page.loadUrl(relay.url);
  }

  private void dropPage() {
    main.removeCallbacks(retry);
    main.removeCallbacks(giveUp);
    requests.clear();

    if (page == null) {
      return;
    }

    final PageView dropped = page;

    page = null;
    dropped.leaveParent();

    // This may be running inside one of the view's own callbacks, where it is not safe to destroy.
    main.post(new Runnable() {
      @Override
      public void run() {
        dropped.destroy();
      }
    });
  }

  private void passPairing() {
    if (isReady() && unusedPairing != null) {
      run(Scripts.goTo(unusedPairing));
      unusedPairing = null;
    }
  }

  private void enter(State next) {
    state = next;

    if (state == State.OFF) {
      banana.notifications.closeStatus();
    } else {
      banana.notifications.showStatus(status());
    }

    if (screen != null) {
      screen.draw();
    }
  }
}
