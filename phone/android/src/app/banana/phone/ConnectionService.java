package app.banana.phone;

import android.app.Service;
import android.content.Context;
import android.content.Intent;
import android.net.ConnectivityManager;
import android.net.Network;
import android.os.Handler;
import android.os.IBinder;
import android.os.Looper;

/** Keeps the process, and so the page, alive while no activity is. */
public final class ConnectionService extends Service {
  static final String TURN_OFF = "app.banana.phone.TURN_OFF";

  private Banana banana;
  private boolean running;

  private final ConnectivityManager.NetworkCallback networks = new ConnectivityManager.NetworkCallback() {
    @Override
    public void onAvailable(Network network) {
      if (running) {
        connect();
      }
    }
  };

  /** Does nothing before a relay is named, or after the user has turned Banana off. */
  static void start(Context context) {
    if (!Banana.of(context).shouldRun()) {
      return;
    }

    try {
      context.startForegroundService(new Intent(context, ConnectionService.class));
    } catch (IllegalStateException restricted) {
      // The user has restricted the app in the background. It starts when it is next opened.
    }
  }

  @Override
  public void onCreate() {
    banana = Banana.of(this);
    getSystemService(ConnectivityManager.class)
        .registerDefaultNetworkCallback(networks, new Handler(Looper.getMainLooper()));
  }

  /** `intent` is null when Android restarts the service. */
  @Override
  public int onStartCommand(Intent intent, int flags, int startId) {
    if (intent != null && TURN_OFF.equals(intent.getAction())) {
      banana.setTurnedOff(true);
    }

    // The foreground comes first: Android ends an app that was started for it and stops without it.
    running = enterForeground() && banana.shouldRun();

    if (!running) {
      stopSelf(startId);

      return START_NOT_STICKY;
    }

    banana.wakefulness.setAlarm();
    connect();

    return START_STICKY;
  }

  @Override
  public void onDestroy() {
    running = false;
    getSystemService(ConnectivityManager.class).unregisterNetworkCallback(networks);
    banana.connection.stop();
    banana.wakefulness.stop();
  }

  @Override
  public IBinder onBind(Intent intent) {
    return null;
  }

  private void connect() {
    banana.wakefulness.stayAwake();
    banana.connection.start(banana.relay());
  }

  private boolean enterForeground() {
    try {
      startForeground(Notifications.STATUS, banana.notifications.status(banana.connection.status()));

      return true;
    } catch (IllegalStateException refused) {
      // From Android 12, a start in the background can be refused. A service that is there already stays.
      return running;
    }
  }
}
