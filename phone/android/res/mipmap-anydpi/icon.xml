<?xml version="1.0" encoding="utf-8"?>
<adaptive-icon xmlns:android="http://schemas.android.com/apk/res/android">
  <background android:drawable="@color/icon" />
  <foreground android:drawable="@drawable/logo" />
  <monochrome android:drawable="@drawable/logo" />
</adaptive-icon>
