package app.banana.phone;

import static org.robolectric.Shadows.shadowOf;

import android.app.Notification;
import android.app.NotificationManager;
import android.app.PendingIntent;
import android.content.Intent;
import android.net.Uri;
import android.os.Looper;
import android.service.notification.StatusBarNotification;
import android.webkit.WebResourceRequest;
import android.webkit.WebViewClient;
import android.widget.EditText;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.runner.RunWith;
import org.robolectric.Robolectric;
import org.robolectric.RobolectricTestRunner;
import org.robolectric.RuntimeEnvironment;
import org.robolectric.android.controller.ActivityController;
import org.robolectric.android.controller.ServiceController;
import org.robolectric.annotation.Config;

/** The shell on Android 10 and 15. Robolectric's WebView loads nothing, so a test plays the page's part. */
@RunWith(RobolectricTestRunner.class)
@Config(sdk = {29, 35})
public abstract class Phone {
  static final String RELAY = "https://relay.test/";

  final Banana banana = Banana.of(RuntimeEnvironment.getApplication());
  final NotificationManager manager = banana.getSystemService(NotificationManager.class);
  ActivityController<MainActivity> screen;
  ServiceController<ConnectionService> service;

  static void pass(long milliseconds) {
    shadowOf(Looper.getMainLooper()).idleFor(Duration.ofMillis(milliseconds));
  }

  static WebResourceRequest navigation(String url, boolean mainFrame, boolean redirect, boolean gesture) {
    return new WebResourceRequest() {
      public Uri getUrl() { return Uri.parse(url); }
      public boolean isForMainFrame() { return mainFrame; }
      public boolean isRedirect() { return redirect; }
      public boolean hasGesture() { return gesture; }
      public String getMethod() { return "GET"; }
      public Map<String, String> getRequestHeaders() { return Map.of(); }
    };
  }

  void open(Intent intent) {
    screen = Robolectric.buildActivity(MainActivity.class, intent).setup();
    startServices();
  }

  void submit(String address) {
    screen.get().<EditText>findViewById(R.id.address).setText(address);
    click(R.id.connect);
  }

  void click(int button) {
    screen.get().findViewById(button).performClick();
    startServices();
  }

  boolean isShown(int view) {
    return screen.get().findViewById(view).isShown();
  }

  /** As after a boot: the service runs, its page is loading, and there is no activity. */
  void boot() throws Exception {
    banana.saveRelay(Address.parse(RELAY));
    broadcast(Intent.ACTION_BOOT_COMPLETED);
  }

  void broadcast(String action) {
    banana.sendBroadcast(new Intent(action).setPackage(banana.getPackageName()));
    pass(0);
    startServices();
  }

  /** Robolectric only records the starts. */
  void startServices() {
    for (Intent intent; (intent = shadowOf(banana).getNextStartedService()) != null; ) {
      deliver(intent);
    }

    pass(0);
  }

  void deliver(Intent intent) {
    if (service == null) {
      service = Robolectric.buildService(ConnectionService.class).create();
    }

    service.get().onStartCommand(intent, 0, 1);

    if (shadowOf(service.get()).isStoppedBySelf()) {
      service.destroy();
      service = null;
    }
  }

  PageView page() {
    return banana.connection.page();
  }

  WebViewClient client() {
    return shadowOf(page()).getWebViewClient();
  }

  Bridge bridge() {
    return (Bridge) shadowOf(page()).getJavascriptInterface("BananaShell");
  }

  void ready() {
    client().onPageStarted(page(), shadowOf(page()).getLastLoadedUrl(), null);
    bridge().ready();
    pass(0);
  }

  String lastScript() {
    return shadowOf(page()).getLastEvaluatedJavascript();
  }

  Notification show(String id, String body, boolean approvable) {
    bridge().showRequest(id, "Run a command", body, approvable);
    pass(0);

    return shadowOf(manager).getNotification(id, Notifications.REQUEST);
  }

  List<String> waiting() {
    List<String> ids = new ArrayList<>();

    for (StatusBarNotification shown : manager.getActiveNotifications()) {
      if (shown.getTag() != null) {
        ids.add(shown.getTag());
      }
    }

    return ids;
  }

  Notification status() {
    return shadowOf(manager).getNotification(Notifications.STATUS);
  }

  String statusText() {
    return status().extras.getCharSequence(Notification.EXTRA_TEXT).toString();
  }

  static Intent intentOf(PendingIntent pending) {
    return shadowOf(pending).getSavedIntent();
  }

  AnswerActivity press(Notification.Action button) {
    AnswerActivity activity = Robolectric.buildActivity(AnswerActivity.class, intentOf(button.actionIntent)).create().get();

    startServices();

    return activity;
  }
}
