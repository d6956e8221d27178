package app.banana.phone;

import static org.junit.Assert.assertEquals;
import static org.robolectric.Shadows.shadowOf;

import android.app.Activity;
import android.content.ClipData;
import android.content.Intent;
import android.net.Uri;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.Before;
import org.junit.Test;

public class PhotoPickerTest extends Phone {
  private final List<String> answers = new ArrayList<>();

  @Before
  public void start() throws Exception {
    boot();
    ready();
  }

  private void tapFileInput() {
    shadowOf(page()).getWebChromeClient().onShowFileChooser(page(), photos -> answers.add(Arrays.toString(photos)), null);
  }

  private void pick(int outcome, Intent result) {
    tapFileInput();

    Intent picker = shadowOf(screen.get()).getNextStartedActivityForResult().intent;

    assertEquals("image/*", picker.getType());
    shadowOf(screen.get()).receiveResult(picker, outcome, result);
  }

  @Test
  public void thePageGetsOnePhotoOrSeveralButNoFileOfThisApp() {
    ClipData clip = ClipData.newRawUri("", Uri.parse("content://media/2"));
    Intent several = new Intent();

    clip.addItem(new ClipData.Item(Uri.parse("file:///data/data/app.banana.phone/keys")));
    clip.addItem(new ClipData.Item(Uri.parse("content://media/3")));
    several.setClipData(clip);
    open(new Intent());
    pick(Activity.RESULT_OK, new Intent().setData(Uri.parse("content://media/1")));
    pick(Activity.RESULT_OK, several);

    assertEquals(List.of("[content://media/1]", "[content://media/2, content://media/3]"), answers);
  }

  @Test
  public void thePageIsAnsweredWhenThereIsNoScreenOrThePickerIsCancelled() {
    tapFileInput();
    open(new Intent());
    pick(Activity.RESULT_CANCELED, null);

    assertEquals(List.of("null", "null"), answers);
  }
}
