package app.banana.phone;

import android.app.Activity;
import android.content.Intent;
import android.net.Uri;
import android.os.Bundle;
import android.view.KeyEvent;
import android.view.View;
import android.view.ViewGroup;
import android.view.inputmethod.InputMethodManager;
import android.webkit.ValueCallback;
import android.widget.EditText;
import android.widget.TextView;
import android.widget.Toast;

/** Shows the page, or why there is none, or the form for the relay's address. */
public final class MainActivity extends Activity
    implements Connection.Screen, View.OnClickListener, TextView.OnEditorActionListener {
  private final PhotoPicker picker = new PhotoPicker(this);
  private Banana banana;
  private Reminder reminder;
  private EditText address;
  private boolean asking;

  @Override
  protected void onCreate(Bundle saved) {
    super.onCreate(saved);
    setContentView(R.layout.main);
    banana = Banana.of(this);
    reminder = new Reminder(this);
    address = findViewById(R.id.address);
    address.setOnEditorActionListener(this);

    for (int button : new int[] {R.id.connect, R.id.cancel, R.id.try_again, R.id.change_relay}) {
      findViewById(button).setOnClickListener(this);
    }

    banana.connection.attach(this);

    if (banana.relay() == null) {
      askForRelay();
    }

    // Android hands over the first intent again when it restores an activity.
    if (saved == null && (getIntent().getFlags() & Intent.FLAG_ACTIVITY_LAUNCHED_FROM_HISTORY) == 0) {
      take(getIntent());
    }
  }

  @Override
  protected void onNewIntent(Intent intent) {
    take(intent);
  }

  @Override
  protected void onStart() {
    super.onStart();
    turnOn();
  }

  @Override
  protected void onResume() {
    super.onResume();
    draw();
  }

  @Override
  protected void onDestroy() {
    picker.finish(null);
    banana.connection.detach(this);
    super.onDestroy();
  }

  @Override
  public void onBackPressed() {
    PageView page = banana.connection.page();

    if (asking && banana.relay() != null) {
      closeForm();
    } else if (page != null && page.canGoBack()) {
      page.goBack();
    } else {
      moveTaskToBack(true);
    }
  }

  @Override
  public void onClick(View button) {
    if (button.getId() == R.id.connect) {
      submit();
    } else if (button.getId() == R.id.cancel) {
      closeForm();
    } else if (button.getId() == R.id.try_again) {
      turnOn();
    } else {
      askForRelay();
    }
  }

  @Override
  public boolean onEditorAction(TextView field, int action, KeyEvent key) {
    if (key == null || key.getAction() == KeyEvent.ACTION_DOWN) {
      submit();
    }

    return true;
  }

  @Override
  public void askForRelay() {
    openForm(getString(R.string.address_help), banana.relay() == null ? "" : banana.relay().url);
  }

  @Override
  public void pickPhotos(ValueCallback<Uri[]> callback) {
    picker.open(callback);
  }

  @Override
  protected void onActivityResult(int request, int outcome, Intent result) {
    if (request == PhotoPicker.REQUEST_CODE) {
      picker.finish(outcome == RESULT_OK ? result : null);
    }
  }

  @Override
  public void draw() {
    Connection connection = banana.connection;
    ViewGroup holder = findViewById(R.id.page);
    PageView page = connection.page();

    if (page != null && page.getParent() != holder) {
      page.leaveParent();
      holder.addView(page);
    }

    this.<TextView>findViewById(R.id.status).setText(connection.status());
    reminder.draw(!asking);
    showIf(R.id.form, asking);
    showIf(R.id.cancel, banana.relay() != null);
    showIf(R.id.page, !asking && connection.isReady());
    showIf(R.id.waiting, !asking && !connection.isReady());
    showIf(R.id.try_again, page == null);
  }

  /** Any app can send these, so none of them answers a request or changes the relay by itself. */
  private void take(Intent intent) {
    String action = intent.getAction();
    Uri data = intent.getData();

    if (Tap.OPEN.name().equals(action) && data != null && Notifications.SCHEME.equals(data.getScheme())) {
      banana.connection.tap(data.getSchemeSpecificPart(), Tap.OPEN);

      if (banana.relay() != null) {
        closeForm();
      }
    } else if (Intent.ACTION_VIEW.equals(action)) {
      takeLink(intent.getDataString());
    } else if (Intent.ACTION_SEND.equals(action)) {
      takeLink(intent.getCharSequenceExtra(Intent.EXTRA_TEXT));
    }
  }

  private void takeLink(CharSequence text) {
    try {
      Address link = Address.find(text == null ? "" : text.toString());

      if (banana.relay() != null && banana.relay().url.equals(link.url)) {
        connect(link);
      } else {
        openForm(getString(R.string.address_offered, link.host), link.url + (link.pairing == null ? "" : link.pairing));
      }
    } catch (Address.Refused refused) {
      Toast.makeText(this, explain(refused), Toast.LENGTH_LONG).show();
    }
  }

  private void submit() {
    try {
      connect(Address.parse(address.getText().toString()));
      reminder.askToNotify();
    } catch (Address.Refused refused) {
      address.requestFocus();
      address.setError(explain(refused));
    }
  }

  private void connect(Address relay) {
    banana.saveRelay(relay);
    turnOn();
    banana.connection.offer(relay);
    closeForm();
  }

  private void turnOn() {
    if (banana.relay() != null) {
      banana.setTurnedOff(false);
      banana.connection.start(banana.relay());
      ConnectionService.start(this);
    }
  }

  private void openForm(String help, String text) {
    asking = true;
    this.<TextView>findViewById(R.id.help).setText(help);
    address.setText(text);
    address.setError(null);
    draw();
  }

  private void closeForm() {
    asking = false;
    address.setText("");
    getSystemService(InputMethodManager.class).hideSoftInputFromWindow(address.getWindowToken(), 0);
    draw();
  }

  private void showIf(int view, boolean shown) {
    findViewById(view).setVisibility(shown ? View.VISIBLE : View.GONE);
  }

  private String explain(Address.Refused refused) {
    switch (refused.fault) {
      case NOT_HTTPS:
        return getString(R.string.address_not_https);
      case CUT_LINK:
        return getString(R.string.address_cut_link);
      default:
        return getString(R.string.address_malformed);
    }
  }
}
