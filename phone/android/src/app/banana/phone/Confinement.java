package app.banana.phone;

import android.content.ActivityNotFoundException;
import android.content.Intent;
import android.graphics.Bitmap;
import android.net.Uri;
import android.net.http.SslError;
import android.webkit.RenderProcessGoneDetail;
import android.webkit.SslErrorHandler;
import android.webkit.WebResourceError;
import android.webkit.WebResourceRequest;
import android.webkit.WebResourceResponse;
import android.webkit.WebView;
import android.webkit.WebViewClient;
import android.widget.Toast;
import java.io.ByteArrayInputStream;
import java.util.HashMap;

/** Keeps the WebView on the relay's app, since any page in it could call the bridge, and reports its failures. */
final class Confinement extends WebViewClient {
  private final PageView page;
  private final Address relay;
  private boolean started;

  Confinement(PageView page, Address relay) {
    this.page = page;
    this.relay = relay;
  }

  @Override
  public boolean shouldOverrideUrlLoading(WebView view, WebResourceRequest request) {
    if (!request.isForMainFrame()) {
      return true;
    }

    if (relay.isApp(request.getUrl().toString())) {
      return false;
    }

    if (request.isRedirect()) {
      fail(R.string.cause_elsewhere);
    } else if (request.hasGesture()) {
      openInBrowser(request.getUrl());
    }

    return true;
  }

  /** This also sees what the method above does not: frames, posted forms and the page's resources. */
  @Override
  public WebResourceResponse shouldInterceptRequest(WebView view, WebResourceRequest request) {
    String url = request.getUrl().toString();

    if (request.isForMainFrame() ? relay.isApp(url) : relay.isSameOrigin(url)) {
      return null;
    }

    return new WebResourceResponse(
        "text/plain", "utf-8", 403, "Forbidden", new HashMap<String, String>(), new ByteArrayInputStream(new byte[0]));
  }

  @Override
  public void onPageStarted(WebView view, String url, Bitmap icon) {
    if (!relay.isApp(url)) {
      fail(R.string.cause_elsewhere);
    } else if (started && page.isCurrent()) {
      // The page has reloaded itself. The first load was announced when this view was made.
      page.connection.onLoading();
    }

    started = true;
  }

  @Override
  public void onReceivedSslError(WebView view, SslErrorHandler handler, SslError error) {
    handler.cancel();

    // A page that runs already retries its own requests.
    if (!page.connection.isReady()) {
      fail(R.string.cause_certificate);
    }
  }

  @Override
  public void onReceivedError(WebView view, WebResourceRequest request, WebResourceError error) {
    if (request.isForMainFrame()) {
      fail(error.getDescription().toString());
    }
  }

  @Override
  public void onReceivedHttpError(WebView view, WebResourceRequest request, WebResourceResponse response) {
    if (request.isForMainFrame()) {
      fail(page.getContext().getString(R.string.cause_status, response.getStatusCode()));
    }
  }

  /** False would make Android end the whole app. */
  @Override
  public boolean onRenderProcessGone(WebView view, RenderProcessGoneDetail detail) {
    fail(R.string.cause_renderer);

    return true;
  }

  private void fail(int cause) {
    fail(page.getContext().getString(cause));
  }

  private void fail(String cause) {
    if (page.isCurrent()) {
      page.connection.onFailure(cause);
    }
  }

  /** A model wrote the link, so it may open a web page and nothing else. */
  private void openInBrowser(Uri link) {
    if (!"https".equals(link.getScheme()) && !"http".equals(link.getScheme())) {
      return;
    }

    try {
      page.getContext().startActivity(new Intent(Intent.ACTION_VIEW, link)
          .addCategory(Intent.CATEGORY_BROWSABLE)
          .addFlags(Intent.FLAG_ACTIVITY_NEW_TASK));
    } catch (ActivityNotFoundException error) {
      Toast.makeText(page.getContext(), R.string.no_browser, Toast.LENGTH_LONG).show();
    }
  }
}
