<?xml version="1.0" encoding="utf-8"?>
<!-- Like the phone's browser, it trusts an authority that the user has installed, for a relay on a private network. -->
<network-security-config>
  <base-config cleartextTrafficPermitted="false">
    <trust-anchors>
      <certificates src="system" />
      <certificates src="user" />
    </trust-anchors>
  </base-config>
</network-security-config>
