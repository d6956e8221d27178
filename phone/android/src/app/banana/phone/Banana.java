package app.banana.phone;

import android.app.Application;
import android.content.Context;
import android.content.SharedPreferences;

/** What lives as long as the process, and the two things that the shell stores. */
public final class Banana extends Application {
  private static final String RELAY = "relay";
  private static final String TURNED_OFF = "turnedOff";

  Notifications notifications;
  Wakefulness wakefulness;
  Connection connection;

  static Banana of(Context context) {
    return (Banana) context.getApplicationContext();
  }

  @Override
  public void onCreate() {
    super.onCreate();
    notifications = new Notifications(this);
    wakefulness = new Wakefulness(this);
    connection = new Connection(this);
  }

  /** Null until the user has named one. */
  Address relay() {
    try {
      return Address.parse(preferences().getString(RELAY, ""));
    } catch (Address.Refused none) {
      return null;
    }
  }

  void saveRelay(Address relay) {
    preferences().edit().putString(RELAY, relay.url).apply();
  }

  boolean shouldRun() {
    return relay() != null && !preferences().getBoolean(TURNED_OFF, false);
  }

  void setTurnedOff(boolean off) {
    preferences().edit().putBoolean(TURNED_OFF, off).apply();
  }

  private SharedPreferences preferences() {
    return getSharedPreferences("shell", MODE_PRIVATE);
  }
}
