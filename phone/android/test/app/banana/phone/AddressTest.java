package app.banana.phone;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import org.junit.Test;

public class AddressTest {
  static final String PAIRING = "#pair=AAAAAAAAAAAAAAAAAAAA_-.bbbbbbbbbbbbbbbbbbbb9-";

  private static void assertRefused(Address.Fault fault, String... inputs) {
    for (String typed : inputs) {
      assertEquals(typed, fault, assertThrows(typed, Address.Refused.class, () -> Address.parse(typed)).fault);
    }
  }

  @Test
  public void anAddressIsSpelledAsABrowserSpellsIt() throws Exception {
    String[][] cases = {
      {" relay.test\n", "https://relay.test/"},
      {"HTTPS://Relay.Test:443", "https://relay.test/"},
      {"relay.test:8443/banana", "https://relay.test:8443/banana/"},
      {"wss://relay.test/banana//", "https://relay.test/banana/"},
      {"https://relay.test/index.html?from=mail#add", "https://relay.test/"},
      {"https://bücher.test", "https://xn--bcher-kva.test/"},
      {"https://[2001:DB8::1]:8443", "https://[2001:db8::1]:8443/"},
    };

    for (String[] pair : cases) {
      assertEquals(pair[1], Address.parse(pair[0]).url);
      assertEquals(pair[1], Address.parse(pair[1]).url);
      assertNull(Address.parse(pair[0]).pairing);
    }
  }

  @Test
  public void eachKindOfBadAddressHasItsOwnFault() {
    assertRefused(Address.Fault.NOT_HTTPS, "http://relay.test", "http://localhost:8080", "file://host/page");
    assertRefused(Address.Fault.CUT_LINK, "https://relay.test/#pair=abc", "https://relay.test/" + PAIRING + "x");
    assertRefused(
        Address.Fault.MALFORMED, "", "https://", "two words", "javascript:alert(1)", "https://relay.test@other.test",
        "https://relay.test\\other.test", "relay.test:0", "relay.test:70000", "relay.test/a/../b", "a..test",
        "relay.test/" + "a".repeat(Address.MAX_CHARACTERS));
  }

  @Test
  public void aPairingLinkIsFoundInSharedText() throws Exception {
    Address link = Address.find("Scanned: \"https://relay.test/banana/" + PAIRING + "\".\r\nSent from a scanner");

    assertEquals("https://relay.test/banana/", link.url);
    assertEquals(PAIRING, link.pairing);
  }

  @Test
  public void onlyTheExactSchemeHostAndPortAreTheOrigin() throws Exception {
    Address relay = Address.parse("relay.test/banana");

    assertTrue(relay.isApp("https://relay.test/banana/#add"));
    assertTrue(relay.isSameOrigin("https://relay.test/banana/app.js"));
    assertFalse(relay.isApp("https://relay.test/banana/app.js"));

    for (String other : new String[] {
      "http://relay.test/", "https://relay.test:8443/", "https://relay.test.other.test/",
      "https://relay.test@other.test/", "https://other.test/https://relay.test/", "blob:https://relay.test/1",
    }) {
      assertFalse(other, relay.isSameOrigin(other));
    }
  }
}
