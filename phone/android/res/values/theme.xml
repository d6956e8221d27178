<?xml version="1.0" encoding="utf-8"?>
<resources>
  <color name="icon">#221f18</color>
  <color name="page">#faf8f2</color>
  <color name="accent">#855c00</color>
  <bool name="light">true</bool>

  <!-- The page's prefers-color-scheme follows the parent theme. -->
  <style name="Banana" parent="@android:style/Theme.DeviceDefault.DayNight">
    <item name="android:colorAccent">@color/accent</item>
    <item name="android:navigationBarColor">@color/page</item>
    <item name="android:statusBarColor">@color/page</item>
    <item name="android:windowActionBar">false</item>
    <item name="android:windowBackground">@color/page</item>
    <item name="android:windowLightNavigationBar">@bool/light</item>
    <item name="android:windowLightStatusBar">@bool/light</item>
    <item name="android:windowNoTitle">true</item>
  </style>
</resources>
