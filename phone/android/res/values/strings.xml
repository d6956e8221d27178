<?xml version="1.0" encoding="utf-8"?>
<resources>
  <string name="name" translatable="false">Banana</string>
  <string name="share_target">Pair with Banana</string>

  <string name="address_title">Your relay</string>
  <string name="address_help">Enter the https address of your Banana relay, or paste a pairing link. The relay supplies the app that holds your keys, so use only one that you trust.</string>
  <string name="address_offered">This link is for the relay at %1$s. It would supply the app that holds your keys. Connect only if you trust it.</string>
  <string name="address_hint" translatable="false">https://relay.example.com</string>
  <string name="address_not_https">The address must start with https://.</string>
  <string name="address_malformed">That is not a relay\'s address. It looks like https://relay.example.com.</string>
  <string name="address_cut_link">That is not a whole pairing link. Scan the QR code again.</string>
  <string name="connect">Connect</string>
  <string name="cancel">Cancel</string>
  <string name="change_relay">Change relay</string>
  <string name="try_again">Try again</string>

  <string name="status_off">Banana is turned off.</string>
  <string name="status_loading">Loading from %1$s…</string>
  <string name="status_ready">Running with %1$s</string>
  <string name="status_failed">Cannot load from %1$s: %2$s. Banana keeps trying.</string>
  <string name="cause_status">it answered with status %1$d</string>
  <string name="cause_certificate">its certificate is not trusted</string>
  <string name="cause_elsewhere">it leads to another page</string>
  <string name="cause_silent">the Banana app did not start there</string>
  <string name="cause_renderer">Android ended the page</string>
  <string name="cause_no_webview">Android System WebView is missing or being updated</string>
  <string name="turn_off">Turn off</string>
  <string name="no_browser">No browser is installed to open that link.</string>
  <string name="no_picker">No app is installed to pick a photo.</string>

  <string name="allow_notifications">Notifications are off. Tap to turn them on.</string>
  <string name="allow_battery">Android may cut the connection to save battery. Tap to prevent that.</string>
  <string name="no_settings">Change this in Settings, under Apps, Banana.</string>

  <string name="channel_status">Connection</string>
  <string name="channel_requests">Requests</string>
  <string name="channel_long_requests">Requests too long for a pop-up</string>
  <string name="channel_news">Questions and finished turns</string>
  <string name="request_hidden">A request is waiting</string>
  <string name="news_hidden">A chat has news</string>
  <string name="approve">Approve</string>
  <string name="deny">Deny</string>
  <string name="review">Review</string>
  <string name="unlock_first">Unlock the phone, then answer again.</string>
</resources>
