package app.banana.phone;

import android.app.AlarmManager;
import android.app.PendingIntent;
import android.content.Context;
import android.content.Intent;
import android.os.PowerManager;
import android.os.SystemClock;

/**
 * Incoming traffic wakes a sleeping phone, but the page's timers stand still, so it could neither notice a dead
 * link nor make a new one. This wakes the processor for a short while, in place of keeping it on all day.
 */
final class Wakefulness {
  private static final long AWAKE_MS = 20_000;
  /** Doze allows about one alarm in this time. */
  private static final long ALARM_MS = 10 * 60_000;

  private final Context context;
  private final PowerManager.WakeLock lock;

  Wakefulness(Context context) {
    this.context = context;
    lock = context.getSystemService(PowerManager.class).newWakeLock(PowerManager.PARTIAL_WAKE_LOCK, "banana:link");
    lock.setReferenceCounted(false);
  }

  void stayAwake() {
    lock.acquire(AWAKE_MS);
  }

  /** The alarm starts the service, which sets the next. */
  void setAlarm() {
    context.getSystemService(AlarmManager.class).setAndAllowWhileIdle(
        AlarmManager.ELAPSED_REALTIME_WAKEUP, SystemClock.elapsedRealtime() + ALARM_MS, alarm());
  }

  void stop() {
    context.getSystemService(AlarmManager.class).cancel(alarm());
    lock.release();
  }

  private PendingIntent alarm() {
    return PendingIntent.getService(
        context, 0, new Intent(context, ConnectionService.class), PendingIntent.FLAG_IMMUTABLE);
  }
}
