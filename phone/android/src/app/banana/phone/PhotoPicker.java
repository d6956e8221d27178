package app.banana.phone;

import android.app.Activity;
import android.content.ActivityNotFoundException;
import android.content.ClipData;
import android.content.ContentResolver;
import android.content.Intent;
import android.net.Uri;
import android.webkit.ValueCallback;
import android.widget.Toast;
import java.util.ArrayList;
import java.util.List;

/** Answers the page's file input with the system's picker, which needs no permission. */
final class PhotoPicker {
  static final int REQUEST_CODE = 2;

  private final Activity activity;
  private ValueCallback<Uri[]> waiting;

  PhotoPicker(Activity activity) {
    this.activity = activity;
  }

  void open(ValueCallback<Uri[]> callback) {
    finish(null);
    waiting = callback;

    Intent pick = new Intent(Intent.ACTION_GET_CONTENT)
        .setType("image/*")
        .addCategory(Intent.CATEGORY_OPENABLE)
        .putExtra(Intent.EXTRA_ALLOW_MULTIPLE, true);

    try {
      activity.startActivityForResult(pick, REQUEST_CODE);
    } catch (ActivityNotFoundException error) {
      Toast.makeText(activity, R.string.no_picker, Toast.LENGTH_LONG).show();
      finish(null);
    }
  }

  /** Null when nothing was picked. The WebView opens no other picker until it has this answer. */
  void finish(Intent result) {
    if (waiting == null) {
      return;
    }

    List<Uri> photos = new ArrayList<>();
    ClipData several = result == null ? null : result.getClipData();

    if (several != null) {
      for (int index = 0; index < several.getItemCount(); index++) {
        add(photos, several.getItemAt(index).getUri());
      }
    } else if (result != null) {
      add(photos, result.getData());
    }

    waiting.onReceiveValue(photos.isEmpty() ? null : photos.toArray(new Uri[0]));
    waiting = null;
  }

  /** A `file:` address could name this app's own files, where the keys are. */
  private static void add(List<Uri> photos, Uri photo) {
    if (photo != null && ContentResolver.SCHEME_CONTENT.equals(photo.getScheme())) {
      photos.add(photo);
    }
  }
}
