package app.banana.phone;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertNotSame;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertTrue;
import static org.robolectric.Shadows.shadowOf;

import android.app.AlarmManager;
import android.content.Intent;
import android.net.ConnectivityManager;
import android.webkit.WebResourceResponse;
import java.util.List;
import java.util.Map;
import org.junit.Test;
import org.robolectric.shadows.ShadowNetwork;
import org.robolectric.shadows.ShadowPowerManager;

public class ServiceTest extends Phone {
  private void answerBadGateway() {
    client().onReceivedHttpError(page(), navigation(RELAY, true, false, false),
        new WebResourceResponse("text/html", "utf-8", 502, "Bad Gateway", Map.of(), null));
  }

  @Test
  public void aBootStartsNothingBeforeARelayIsNamed() {
    broadcast(Intent.ACTION_BOOT_COMPLETED);

    assertNull(service);
  }

  @Test
  public void aBootLoadsThePageInTheForegroundWithNoActivity() throws Exception {
    boot();
    ready();

    assertEquals(Notifications.STATUS, shadowOf(service.get()).getLastForegroundNotificationId());
    assertEquals(RELAY, shadowOf(page()).getLastLoadedUrl());
    assertEquals("Running with relay.test", statusText());
  }

  @Test
  public void aRestartByAndroidLoadsThePage() throws Exception {
    banana.saveRelay(Address.parse(RELAY));
    deliver(null);

    assertEquals(RELAY, shadowOf(page()).getLastLoadedUrl());
  }

  @Test
  public void turningOffLastsThroughABootUntilTheAppIsOpened() throws Exception {
    boot();
    ready();
    show("a", "ls", true);
    deliver(intentOf(status().actions[0].actionIntent));
    broadcast(Intent.ACTION_BOOT_COMPLETED);

    assertNull(page());
    assertEquals(0, manager.getActiveNotifications().length);
    assertNull(shadowOf(banana.getSystemService(AlarmManager.class)).peekNextScheduledAlarm());
    assertFalse(ShadowPowerManager.getLatestWakeLock().isHeld());

    open(new Intent());
    assertNotNull(service);
    assertNotNull(page());
  }

  @Test
  public void aRelayThatIsDownIsTriedAgainAtGrowingIntervals() throws Exception {
    boot();

    for (long seconds : new long[] {2, 4, 8, 16, 32, 60, 60}) {
      answerBadGateway();
      pass(seconds * 1000 - 1);
      assertNull(page());
      assertEquals("Cannot load from relay.test: it answered with status 502. Banana keeps trying.", statusText());

      pass(1);
      assertNotNull(page());
    }
  }

  @Test
  public void aNewNetworkEndsTheWait() throws Exception {
    boot();
    answerBadGateway();
    shadowOf(banana.getSystemService(ConnectivityManager.class))
        .getNetworkCallbacks()
        .forEach(callback -> callback.onAvailable(ShadowNetwork.newInstance(1)));

    assertNotNull(page());
  }

  @Test
  public void aPageThatNeverJoinsIsGivenUpAndOneThatJoinsIsKept() throws Exception {
    boot();
    pass(Connection.LOAD_TIMEOUT_MS);
    assertTrue(statusText(), statusText().contains("did not start"));

    pass(Connection.FIRST_RETRY_MS);
    ready();

    PageView joined = page();

    pass(Connection.LOAD_TIMEOUT_MS * 2);
    deliver(intentOf(shadowOf(banana.getSystemService(AlarmManager.class)).getNextScheduledAlarm().operation));
    assertSame(joined, page());
    assertTrue(ShadowPowerManager.getLatestWakeLock().isHeld());
  }

  @Test
  public void aRendererThatDiesIsReplacedAndItsLastCallsAreDropped() throws Exception {
    boot();
    ready();
    show("a", "ls", true);

    PageView dead = page();
    Bridge stale = bridge();

    assertTrue(client().onRenderProcessGone(dead, null));
    pass(Connection.FIRST_RETRY_MS);
    ready();
    stale.showRequest("b", "Run", "ls", true);
    pass(0);

    assertTrue(shadowOf(dead).wasDestroyCalled());
    assertNotSame(dead, page());
    assertEquals(List.of(), waiting());
  }

  @Test
  public void aPageThatReloadsItselfLosesItsNotifications() throws Exception {
    boot();
    ready();
    show("a", "ls", true);
    client().onPageStarted(page(), RELAY, null);

    assertEquals(List.of(), waiting());
  }

  @Test
  public void requestsArriveAfterTheActivityIsGone() throws Exception {
    boot();
    ready();

    PageView borrowed = page();

    open(new Intent());
    assertTrue(borrowed.isShown());

    screen.pause().stop();
    assertSame(borrowed, page());

    screen.destroy();
    ready();
    assertNotSame(borrowed, page());
    assertNull(page().getParent());
    assertNotNull(show("a", "ls", true));
  }
}
