<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
  android:width="24dp" android:height="24dp" android:viewportWidth="300" android:viewportHeight="300">
  <group android:translateX="-96" android:translateY="-98">
    <path android:fillColor="#ffffff" android:pathData="M326 156l-8-33 28-8 10 35c42 62 36 148-26 198-58 46-146 44-204-4l-18-7 3-17h19c62 8 118-6 156-44 32-32 44-72 40-120z" />
    <path android:strokeColor="#ffffff" android:strokeWidth="24" android:strokeLineCap="round" android:strokeLineJoin="round" android:pathData="M152 168l42 36-42 36" />
  </group>
</vector>
