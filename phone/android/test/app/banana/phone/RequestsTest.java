package app.banana.phone;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.Test;

public class RequestsTest implements Requests.Tray {
  private final Map<String, Request> tray = new HashMap<>();
  private final List<String> scripts = new ArrayList<>();
  private final Requests requests = new Requests(this, scripts::add);
  private final Request request = new Request("a", "Run", "ls", true);

  @Override
  public void show(Request shown) {
    tray.put(shown.id, shown);
  }

  @Override
  public void close(String id) {
    tray.remove(id);
  }

  @Override
  public void closeAll() {
    tray.clear();
  }

  @Test
  public void aTapDoesNotCountForTextThatHasSinceChanged() {
    requests.show(request, 0);
    requests.show(new Request("a", "Run", "rm -r src", true), 0);
    requests.show(new Request("b", "Run", "ls", true), 0);
    requests.tap(request.fingerprint, Tap.APPROVE, 0);

    assertEquals(List.of(), scripts);
  }

  @Test
  public void aHeldTapReachesTheSameRequestOnceAndNoOther() {
    requests.tap(request.fingerprint, Tap.APPROVE, 0);
    requests.show(new Request("b", "Run", "ls", true), 1);
    requests.show(request, Requests.HOLD_MS);
    requests.show(request, Requests.HOLD_MS);

    assertEquals(List.of("window.bananaPage.onTap(\"a\",\"approve\")"), scripts);
  }

  @Test
  public void aHeldTapExpires() {
    requests.tap(request.fingerprint, Tap.APPROVE, 0);
    requests.show(request, Requests.HOLD_MS + 1);

    assertEquals(List.of(), scripts);
  }

  @Test
  public void textThatAndroidWouldCutCanBeDeniedButNotApproved() {
    Request cut = new Request("a", "Run", "x".repeat(Request.MAX_TEXT_CHARACTERS + 1), true);

    requests.show(cut, 0);
    requests.tap(cut.fingerprint, Tap.APPROVE, 0);
    requests.tap(cut.fingerprint, Tap.DENY, 0);

    assertEquals(List.of("window.bananaPage.onTap(\"a\",\"deny\")"), scripts);
  }

  @Test
  public void pastTheLimitOnlyAReplacementIsShown() {
    for (int index = 0; index <= Requests.MAX_SHOWN; index++) {
      requests.show(new Request("r" + index, "Run", "ls", true), 0);
    }

    requests.show(new Request("r0", "Not delivered", "ls", true), 0);

    assertEquals(Requests.MAX_SHOWN, tray.size());
    assertEquals("Not delivered", tray.get("r0").title);
  }

  @Test
  public void approvePopsUpOnlyWithTextOfOneShortLine() {
    assertTrue(request.mayPopUp());
    assertTrue(new Request("a", "Run", "ls\nrm -r src…", false).mayPopUp());
    assertFalse(new Request("a", "Run", "ls\nrm -r src", true).mayPopUp());
    assertFalse(new Request("a", "Run", "ls" + " ".repeat(60) + "; rm -r src", true).mayPopUp());
  }

  @Test
  public void anIdStaysTextInTheScript() {
    assertEquals("\"a\\u0022\\u0029\\u005c\\u000a\\u2028\"", Scripts.quote("a\")\\\n\u2028"));
  }
}
