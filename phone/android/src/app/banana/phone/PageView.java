package app.banana.phone;

import android.content.Context;
import android.net.Uri;
import android.view.ContextThemeWrapper;
import android.view.ViewGroup;
import android.webkit.ValueCallback;
import android.webkit.WebChromeClient;
import android.webkit.WebSettings;
import android.webkit.WebView;

/** One load of the relay's app. It belongs to the process, and the activity only borrows it. */
final class PageView extends WebView {
  final Connection connection;

  PageView(Context application, Connection connection, Address relay) {
    super(new ContextThemeWrapper(application, R.style.Banana));
    this.connection = connection;

    WebSettings settings = getSettings();

    settings.setJavaScriptEnabled(true);
    settings.setDomStorageEnabled(true);
    settings.setAllowFileAccess(false);
    settings.setAllowContentAccess(false);
    settings.setGeolocationEnabled(false);
    settings.setMixedContentMode(WebSettings.MIXED_CONTENT_NEVER_ALLOW);

    setBackgroundColor(application.getColor(R.color.page));
    setFilterTouchesWhenObscured(true);
    setWebViewClient(new Confinement(this, relay));
    addJavascriptInterface(new Bridge(this), Bridge.NAME);
    setWebChromeClient(new WebChromeClient() {
      @Override
      public boolean onShowFileChooser(WebView view, ValueCallback<Uri[]> callback, FileChooserParams wanted) {
        PageView.this.connection.pickPhotos(callback);

        return true;
      }
    });
  }

  /** Chromium freezes a page within minutes of its window being hidden, and the connection with it. */
  @Override
  protected void onWindowVisibilityChanged(int visibility) {
    super.onWindowVisibilityChanged(VISIBLE);
  }

  boolean isCurrent() {
    return connection.page() == this;
  }

  void leaveParent() {
    if (getParent() != null) {
      ((ViewGroup) getParent()).removeView(this);
    }
  }
}
