package app.banana.phone;

import android.app.Notification;
import android.app.NotificationChannel;
import android.app.NotificationManager;
import android.app.PendingIntent;
import android.content.Context;
import android.content.Intent;
import android.graphics.drawable.Icon;
import android.net.Uri;
import android.os.Build;
import android.service.notification.StatusBarNotification;

/** One notification for each request and piece of news, and the service's own. */
final class Notifications implements Requests.Tray {
  static final int STATUS = 1;
  static final int REQUEST = 2;
  static final String SCHEME = "request";

  private static final String STATUS_CHANNEL = "status";
  private static final String REQUESTS_CHANNEL = "requests";
  private static final String LONG_REQUESTS_CHANNEL = "long-requests";
  private static final String NEWS_CHANNEL = "news";

  private final Context context;
  private final NotificationManager manager;

  Notifications(Context context) {
    this.context = context;
    manager = context.getSystemService(NotificationManager.class);
    addChannel(STATUS_CHANNEL, R.string.channel_status, NotificationManager.IMPORTANCE_LOW);
    addChannel(REQUESTS_CHANNEL, R.string.channel_requests, NotificationManager.IMPORTANCE_HIGH);
    addChannel(LONG_REQUESTS_CHANNEL, R.string.channel_long_requests, NotificationManager.IMPORTANCE_DEFAULT);
    addChannel(NEWS_CHANNEL, R.string.channel_news, NotificationManager.IMPORTANCE_HIGH);
  }

  Notification status(String text) {
    Intent open = new Intent(context, MainActivity.class);
    Intent off = new Intent(context, ConnectionService.class).setAction(ConnectionService.TURN_OFF);

    return builder(STATUS_CHANNEL)
        .setContentText(text)
        .setOngoing(true)
        .setContentIntent(PendingIntent.getActivity(context, 0, open, PendingIntent.FLAG_IMMUTABLE))
        .addAction(button(R.string.turn_off, PendingIntent.getService(context, 0, off, PendingIntent.FLAG_IMMUTABLE)))
        .build();
  }

  void showStatus(String text) {
    manager.notify(STATUS, status(text));
  }

  void closeStatus() {
    manager.cancel(STATUS);
  }

  @Override
  public void show(Request request) {
    String channel = request.isNews ? NEWS_CHANNEL : request.mayPopUp() ? REQUESTS_CHANNEL : LONG_REQUESTS_CHANNEL;
    String hidden = context.getString(request.isNews ? R.string.news_hidden : R.string.request_hidden);
    PendingIntent open = intentFor(request, Tap.OPEN);
    Notification.Builder notification = builder(channel)
        .setContentTitle(request.title)
        .setContentText(request.body)
        .setStyle(new Notification.BigTextStyle().bigText(request.body))
        .setShowWhen(true)
        .setAutoCancel(request.isNews)
        .setVisibility(Notification.VISIBILITY_PRIVATE)
        .setPublicVersion(builder(channel).setContentTitle(hidden).build())
        .setContentIntent(open);

    if (!request.isNews) {
      notification
          .addAction(request.approvable
              ? button(R.string.approve, intentFor(request, Tap.APPROVE))
              : button(R.string.review, open))
          .addAction(button(R.string.deny, intentFor(request, Tap.DENY)));
    }

    manager.notify(request.id, REQUEST, notification.build());
  }

  @Override
  public void close(String id) {
    manager.cancel(id, REQUEST);
  }

  /** Those that an earlier process left too. */
  @Override
  public void closeAll() {
    for (StatusBarNotification shown : manager.getActiveNotifications()) {
      if (shown.getId() == REQUEST) {
        close(shown.getTag());
      }
    }
  }

  private void addChannel(String id, int name, int importance) {
    NotificationChannel channel = new NotificationChannel(id, context.getString(name), importance);

    channel.setShowBadge(!id.equals(STATUS_CHANNEL));
    channel.enableVibration(!id.equals(STATUS_CHANNEL));
    manager.createNotificationChannel(channel);
  }

  /** Not copied to a watch, and with no buttons that Android makes up from links in the text. */
  private Notification.Builder builder(String channel) {
    return new Notification.Builder(context, channel)
        .setSmallIcon(R.drawable.badge)
        .setLocalOnly(true)
        .setAllowSystemGeneratedContextualActions(false);
  }

  private Notification.Action button(int label, PendingIntent intent) {
    Notification.Action.Builder button = new Notification.Action.Builder(
        Icon.createWithResource(context, R.drawable.badge), context.getString(label), intent);

    if (Build.VERSION.SDK_INT >= Build.VERSION_CODES.S) {
      button.setAuthenticationRequired(true);
    }

    return button.build();
  }

  /** Android tells pending intents apart by action and data. With extras alone, all requests would share one. */
  private PendingIntent intentFor(Request request, Tap tap) {
    Intent intent = new Intent(context, tap == Tap.OPEN ? MainActivity.class : AnswerActivity.class)
        .setAction(tap.name())
        .setData(Uri.fromParts(SCHEME, request.fingerprint, null));

    return PendingIntent.getActivity(context, 0, intent, PendingIntent.FLAG_IMMUTABLE);
  }
}
