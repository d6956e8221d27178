package app.banana.phone;

import android.Manifest;
import android.app.Activity;
import android.app.NotificationManager;
import android.content.ActivityNotFoundException;
import android.content.Intent;
import android.net.Uri;
import android.os.Build;
import android.os.PowerManager;
import android.provider.Settings;
import android.view.View;
import android.widget.TextView;
import android.widget.Toast;

/** A strip above the page, for as long as a setting of Android's would keep requests from arriving. */
final class Reminder implements View.OnClickListener {
  private final Activity activity;
  private final TextView strip;

  Reminder(Activity activity) {
    this.activity = activity;
    strip = activity.findViewById(R.id.reminder);
    strip.setOnClickListener(this);
  }

  void draw(boolean wanted) {
    strip.setText(mayNotify() ? R.string.allow_battery : R.string.allow_notifications);
    strip.setVisibility(wanted && !(mayNotify() && mayRunFreely()) ? View.VISIBLE : View.GONE);
  }

  void askToNotify() {
    if (Build.VERSION.SDK_INT >= Build.VERSION_CODES.TIRAMISU && !mayNotify()) {
      activity.requestPermissions(new String[] {Manifest.permission.POST_NOTIFICATIONS}, 0);
    }
  }

  @Override
  public void onClick(View view) {
    String name = activity.getPackageName();

    try {
      activity.startActivity(mayNotify()
          ? new Intent(Settings.ACTION_REQUEST_IGNORE_BATTERY_OPTIMIZATIONS, Uri.fromParts("package", name, null))
          : new Intent(Settings.ACTION_APP_NOTIFICATION_SETTINGS).putExtra(Settings.EXTRA_APP_PACKAGE, name));
    } catch (ActivityNotFoundException error) {
      Toast.makeText(activity, R.string.no_settings, Toast.LENGTH_LONG).show();
    }
  }

  private boolean mayNotify() {
    return activity.getSystemService(NotificationManager.class).areNotificationsEnabled();
  }

  private boolean mayRunFreely() {
    return activity.getSystemService(PowerManager.class).isIgnoringBatteryOptimizations(activity.getPackageName());
  }
}
