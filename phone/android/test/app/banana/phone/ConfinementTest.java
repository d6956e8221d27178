package app.banana.phone;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;
import static org.robolectric.Shadows.shadowOf;

import android.webkit.SslErrorHandler;
import android.webkit.WebSettings;
import org.junit.Before;
import org.junit.Test;
import org.robolectric.shadow.api.Shadow;

public class ConfinementTest extends Phone {
  @Before
  public void start() throws Exception {
    boot();
  }

  private boolean follows(String url, boolean redirect, boolean gesture) {
    return !client().shouldOverrideUrlLoading(page(), navigation(url, true, redirect, gesture));
  }

  private boolean fetches(String url, boolean mainFrame) {
    return client().shouldInterceptRequest(page(), navigation(url, mainFrame, false, false)) == null;
  }

  @Test
  public void thePageHasNoFilesAndNoPlainHttp() {
    WebSettings settings = page().getSettings();

    assertFalse(settings.getAllowFileAccess());
    assertFalse(settings.getAllowContentAccess());
    assertEquals(WebSettings.MIXED_CONTENT_NEVER_ALLOW, settings.getMixedContentMode());
  }

  @Test
  public void aTappedWebLinkOpensInTheBrowserAndNothingElseOpensAtAll() {
    assertTrue(follows(RELAY + "#add", false, true));
    assertFalse(follows("https://other.test/", false, false));

    for (String link : new String[] {"intent://x#Intent;end", "file:///sdcard/page.html", "tel:1"}) {
      assertFalse(follows(link, false, true));
    }

    assertNull(shadowOf(banana).getNextStartedActivity());
    assertFalse(follows("https://other.test/docs", false, true));
    assertEquals("https://other.test/docs", shadowOf(banana).getNextStartedActivity().getDataString());
  }

  @Test
  public void onlyTheRelayIsFetchedFromAndOnlyItsAppFillsTheView() {
    assertTrue(fetches(RELAY, true));
    assertTrue(fetches(RELAY + "app.js", false));
    assertFalse(fetches(RELAY + "app.js", true));
    assertFalse(fetches("https://other.test/", true));
    assertFalse(fetches("https://other.test/frame", false));
  }

  @Test
  public void aRedirectToAnotherPageIsReportedAndNotFollowed() {
    assertFalse(follows("https://login.test/", true, false));
    assertTrue(statusText(), statusText().contains("it leads to another page"));
  }

  @Test
  public void aForeignPageThatGetsInLosesTheBridge() {
    Bridge bridge = bridge();

    client().onPageStarted(page(), "https://other.test/", null);
    bridge.ready();
    pass(0);

    assertNull(page());
    assertFalse(banana.connection.isReady());
  }

  @Test
  public void aBadCertificateIsRefusedWhileLoadingAndAfterwards() {
    SslErrorHandler loading = Shadow.newInstanceOf(SslErrorHandler.class);
    SslErrorHandler running = Shadow.newInstanceOf(SslErrorHandler.class);

    client().onReceivedSslError(page(), loading, null);
    assertTrue(statusText(), statusText().contains("its certificate is not trusted"));

    pass(Connection.FIRST_RETRY_MS);
    ready();
    client().onReceivedSslError(page(), running, null);
    assertNotNull(page());

    for (SslErrorHandler handler : new SslErrorHandler[] {loading, running}) {
      assertTrue(shadowOf(handler).wasCancelCalled());
      assertFalse(shadowOf(handler).wasProceedCalled());
    }
  }
}
