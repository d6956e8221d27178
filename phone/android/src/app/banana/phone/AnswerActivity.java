package app.banana.phone;

import android.app.Activity;
import android.app.KeyguardManager;
import android.content.Intent;
import android.os.Bundle;
import android.os.Handler;
import android.os.Looper;
import android.os.SystemClock;
import android.widget.Toast;

/**
 * Takes a tap on Approve or Deny, and shows nothing. It is an activity because Android 10 and 11 ask for the
 * unlock only before a button that starts one.
 */
public final class AnswerActivity extends Activity implements Runnable {
  /** The lock screen may still be on its way out. Any longer, and a later unlock could count as consent. */
  static final long UNLOCK_GRACE_MS = 2000;

  private static final long POLL_MS = 100;

  private final Handler main = new Handler(Looper.getMainLooper());
  private long deadlineMs;

  @Override
  protected void onCreate(Bundle saved) {
    super.onCreate(saved);

    if (saved != null || (getIntent().getFlags() & Intent.FLAG_ACTIVITY_LAUNCHED_FROM_HISTORY) != 0) {
      finish();

      return;
    }

    deadlineMs = SystemClock.elapsedRealtime() + UNLOCK_GRACE_MS;
    run();
  }

  @Override
  public void run() {
    if (SystemClock.elapsedRealtime() > deadlineMs) {
      Toast.makeText(this, R.string.unlock_first, Toast.LENGTH_LONG).show();
      finish();
    } else if (getSystemService(KeyguardManager.class).isDeviceLocked()) {
      main.postDelayed(this, POLL_MS);
    } else {
      Intent intent = getIntent();

      Banana.of(this).connection.tap(intent.getData().getSchemeSpecificPart(), Tap.valueOf(intent.getAction()));
      ConnectionService.start(this);
      finish();
    }
  }
}
