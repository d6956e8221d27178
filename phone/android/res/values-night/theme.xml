<?xml version="1.0" encoding="utf-8"?>
<resources>
  <color name="page">#161511</color>
  <color name="accent">#ffd43b</color>
  <bool name="light">false</bool>
</resources>
