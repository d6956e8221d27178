package app.banana.phone;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertTrue;
import static org.robolectric.Shadows.shadowOf;

import android.content.Intent;
import android.net.Uri;
import android.os.Build;
import android.os.PowerManager;
import android.provider.Settings;
import android.widget.EditText;
import android.widget.TextView;
import org.junit.Test;
import org.robolectric.shadows.ShadowToast;

public class ScreenTest extends Phone {
  private static Intent shared(String text) {
    return new Intent(Intent.ACTION_SEND).setType("text/plain").putExtra(Intent.EXTRA_TEXT, text);
  }

  private String textOf(int view) {
    return screen.get().<TextView>findViewById(view).getText().toString();
  }

  @Test
  public void theFirstStartAsksForAnHttpsAddressAndThenForNotifications() {
    shadowOf(manager).setNotificationsEnabled(false);
    open(new Intent());
    assertTrue(isShown(R.id.form));
    assertFalse(isShown(R.id.cancel));

    submit("http://relay.test");
    assertEquals("The address must start with https://.", screen.get().<EditText>findViewById(R.id.address).getError());
    assertNull(service);

    submit("relay.test");
    assertEquals("Loading from relay.test…", textOf(R.id.status));
    assertNotNull(service);
    assertEquals(Build.VERSION.SDK_INT >= 33, shadowOf(screen.get()).getLastRequestedPermission() != null);

    ready();
    assertTrue(page().isShown());
    assertFalse(isShown(R.id.form));
  }

  @Test
  public void aSharedLinkReachesThePageOnceAndItsSecretIsNotStored() {
    open(shared(RELAY + AddressTest.PAIRING));
    click(R.id.connect);
    assertEquals(RELAY, shadowOf(page()).getLastLoadedUrl());
    assertFalse(banana.getSharedPreferences("shell", 0).getAll().toString().contains("pair"));

    ready();
    assertEquals(Scripts.goTo(AddressTest.PAIRING), lastScript());

    client().onRenderProcessGone(page(), null);
    click(R.id.try_again);
    ready();
    assertNull(lastScript());
  }

  @Test
  public void anOpenedLinkOfTheSameRelayGoesToTheRunningPage() throws Exception {
    boot();
    ready();

    PageView running = page();

    open(new Intent());
    screen.newIntent(new Intent(Intent.ACTION_VIEW, Uri.parse(RELAY + AddressTest.PAIRING)));

    assertSame(running, page());
    assertEquals(Scripts.goTo(AddressTest.PAIRING), lastScript());
  }

  @Test
  public void aLinkOfAnotherRelayChangesNothingUntilTheUserAgrees() throws Exception {
    boot();
    ready();
    open(shared("https://other.test/" + AddressTest.PAIRING));
    assertTrue(textOf(R.id.help).contains("the relay at other.test"));

    click(R.id.cancel);
    assertEquals(RELAY, banana.relay().url);
    assertNull(lastScript());
    assertTrue(page().isShown());
  }

  @Test
  public void sharedTextWithNoLinkIsExplained() {
    open(shared("milk and eggs"));

    assertTrue(ShadowToast.getTextOfLatestToast().startsWith("That is not a relay's address."));
  }

  @Test
  public void changingTheRelayClosesTheOldOnesRequests() throws Exception {
    boot();
    open(new Intent());
    ready();
    show("a", "ls", true);
    bridge().changeRelay();
    pass(0);
    assertEquals(RELAY, textOf(R.id.address));

    submit("other.test");
    assertEquals("https://other.test/", shadowOf(page()).getLastLoadedUrl());
    assertTrue(waiting().isEmpty());
  }

  @Test
  public void aReminderLeadsToEachSettingThatWouldStopRequests() throws Exception {
    shadowOf(manager).setNotificationsEnabled(false);
    boot();
    open(new Intent());
    click(R.id.reminder);
    assertEquals(Settings.ACTION_APP_NOTIFICATION_SETTINGS, shadowOf(banana).getNextStartedActivity().getAction());

    shadowOf(manager).setNotificationsEnabled(true);
    screen.pause().resume();
    assertTrue(isShown(R.id.reminder));
    click(R.id.reminder);
    assertEquals(
        Settings.ACTION_REQUEST_IGNORE_BATTERY_OPTIMIZATIONS, shadowOf(banana).getNextStartedActivity().getAction());

    shadowOf(banana.getSystemService(PowerManager.class)).setIgnoringBatteryOptimizations(banana.getPackageName(), true);
    screen.pause().resume();
    assertFalse(isShown(R.id.reminder));
  }
}
