package app.banana.phone;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;
import static org.robolectric.Shadows.shadowOf;

import android.app.KeyguardManager;
import android.app.Notification;
import android.app.NotificationManager;
import android.content.ComponentName;
import android.os.Build;
import java.util.List;
import org.junit.Before;
import org.junit.Test;
import org.robolectric.annotation.Config;

public class NotificationsTest extends Phone {
  @Before
  public void start() throws Exception {
    boot();
    ready();
  }

  private void setLocked(boolean locked) {
    shadowOf(banana.getSystemService(KeyguardManager.class)).setIsDeviceLocked(locked);
  }

  private int importanceOf(Notification notification) {
    return manager.getNotificationChannel(notification.getChannelId()).getImportance();
  }

  @Test
  public void eachButtonAnswersItsOwnRequest() {
    Notification first = show("first", "npm test", true);
    Notification second = show("second", "npm test", true);

    assertEquals("Approve", first.actions[0].title.toString());
    assertTrue(press(first.actions[0]).isFinishing());
    assertEquals("window.bananaPage.onTap(\"first\",\"approve\")", lastScript());

    assertEquals("Deny", second.actions[1].title.toString());
    press(second.actions[1]);
    assertEquals("window.bananaPage.onTap(\"second\",\"deny\")", lastScript());
  }

  @Test
  public void newsHasNoButtonsAndATapOpensItsChat() {
    bridge().showNews("ended", "Finished", "All done.");
    pass(0);

    Notification news = shadowOf(manager).getNotification("ended", Notifications.REQUEST);

    assertNull(news.actions);
    open(intentOf(news.contentIntent));
    assertEquals("window.bananaPage.onTap(\"ended\",\"open\")", lastScript());
  }

  @Test
  @Config(qualifiers = "ko")
  public void theButtonsAreInThePhonesLanguage() {
    assertEquals("승인", show("a", "ls", true).actions[0].title.toString());
  }

  @Test
  public void losingTheRaceClosesTheNotificationAndALateTapDoesNothing() {
    Notification lost = show("lost", "ls", true);

    show("other", "ls", true);
    bridge().closeRequest("lost");
    pass(0);
    press(lost.actions[0]);

    assertEquals(List.of("other"), waiting());
    assertNull(lastScript());
  }

  @Test
  public void aTapOnALockedPhoneIsNotKeptForALaterUnlock() {
    setLocked(true);

    AnswerActivity activity = press(show("a", "ls", true).actions[0]);

    pass(AnswerActivity.UNLOCK_GRACE_MS * 2);
    setLocked(false);
    pass(AnswerActivity.UNLOCK_GRACE_MS);

    assertTrue(activity.isFinishing());
    assertNull(lastScript());
  }

  @Test
  public void aTapCountsWhenTheLockScreenIsOnItsWayOut() {
    setLocked(true);
    press(show("a", "ls", true).actions[0]);
    setLocked(false);
    pass(AnswerActivity.UNLOCK_GRACE_MS);

    assertEquals("window.bananaPage.onTap(\"a\",\"approve\")", lastScript());
  }

  @Test
  public void buttonsAskForTheUnlockAndNoOtherAppCanStartTheirActivity() throws Exception {
    for (Notification.Action button : show("a", "ls", true).actions) {
      ComponentName target = intentOf(button.actionIntent).getComponent();

      assertTrue(shadowOf(button.actionIntent).isActivity());
      assertTrue(shadowOf(button.actionIntent).isImmutable());
      assertTrue(Build.VERSION.SDK_INT < 31 || button.isAuthenticationRequired());
      assertFalse(banana.getPackageManager().getActivityInfo(target, 0).exported);
    }
  }

  @Test
  public void theActivityThatOtherAppsCanStartTakesNoAnswer() {
    open(intentOf(show("a", "ls", true).actions[0].actionIntent).setClass(banana, MainActivity.class));

    assertNull(lastScript());
  }

  @Test
  public void aRequestThatIsNotShownWholeOpensTheAppInPlaceOfApprove() {
    Notification.Action first = show("a", "npm run…", false).actions[0];

    open(intentOf(first.actionIntent));

    assertEquals("Review", first.title.toString());
    assertEquals("window.bananaPage.onTap(\"a\",\"open\")", lastScript());
  }

  @Test
  public void longTextIsShownWholeButNeitherInAPopUpNorInThePublicVersion() {
    String body = "npm test &&\n<b>git push</b>";
    Notification shown = show("a", body, true);

    assertEquals(body, shown.extras.getCharSequence(Notification.EXTRA_BIG_TEXT).toString());
    assertEquals(NotificationManager.IMPORTANCE_DEFAULT, importanceOf(shown));
    assertEquals(NotificationManager.IMPORTANCE_HIGH, importanceOf(show("b", "ls", true)));
    assertNull(shown.publicVersion.extras.getCharSequence(Notification.EXTRA_TEXT));
    assertNull(shown.publicVersion.actions);
  }

  @Test
  public void aTapOnANotificationThatOutlivedTheProcessReachesTheNextPage() {
    Notification left = show("a", "ls", true);

    banana.connection = new Connection(banana);
    press(left.actions[0]);
    ready();
    assertEquals(List.of(), waiting());
    assertNull(lastScript());

    show("a", "ls", true);
    assertEquals("window.bananaPage.onTap(\"a\",\"approve\")", lastScript());
  }

  @Test
  public void aCallWithMissingValuesShowsNothing() {
    bridge().showRequest(null, "Run", "ls", true);
    bridge().showRequest("a", null, null, true);
    bridge().closeRequest(null);
    pass(0);

    assertEquals(List.of(), waiting());
  }
}
