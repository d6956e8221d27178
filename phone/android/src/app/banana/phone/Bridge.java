package app.banana.phone;

import android.os.Handler;
import android.os.Looper;
import android.webkit.JavascriptInterface;

/** The `Shell` of phone/native.ts. The page calls it on a thread of the WebView's, and it passes to the main one. */
public final class Bridge {
  static final String NAME = "BananaShell";

  private static final int MAX_ID_CHARACTERS = 1024;

  private final Handler main = new Handler(Looper.getMainLooper());
  private final PageView page;

  Bridge(PageView page) {
    this.page = page;
  }

  @JavascriptInterface
  public void ready() {
    main.post(new Call() {
      @Override
      void make(Connection connection) {
        connection.onReady();
      }
    });
  }

  @JavascriptInterface
  public void showRequest(String id, String title, String body, boolean approvable) {
    if (isId(id) && title != null && body != null) {
      show(new Request(id, title, body, approvable));
    }
  }

  @JavascriptInterface
  public void showNews(String id, String title, String body) {
    if (isId(id) && title != null && body != null) {
      show(Request.news(id, title, body));
    }
  }

  @JavascriptInterface
  public void closeRequest(final String id) {
    if (!isId(id)) {
      return;
    }

    main.post(new Call() {
      @Override
      void make(Connection connection) {
        connection.closeRequest(id);
      }
    });
  }

  @JavascriptInterface
  public void changeRelay() {
    main.post(new Call() {
      @Override
      void make(Connection connection) {
        connection.askForRelay();
      }
    });
  }

  private void show(final Request request) {
    main.post(new Call() {
      @Override
      void make(Connection connection) {
        connection.showRequest(request);
      }
    });
  }

  private static boolean isId(String id) {
    return id != null && id.length() <= MAX_ID_CHARACTERS;
  }

  /** Dropped if the page has been replaced in the meantime. */
  private abstract class Call implements Runnable {
    abstract void make(Connection connection);

    @Override
    public void run() {
      if (page.isCurrent()) {
        make(page.connection);
      }
    }
  }
}
