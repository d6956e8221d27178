<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
  android:width="108dp" android:height="108dp" android:viewportWidth="640" android:viewportHeight="640">
  <group android:translateX="66" android:translateY="60">
    <path android:fillColor="#ffd43b" android:pathData="M326 156l30-6c42 62 36 148-26 198-58 46-146 44-204-4l4-24c62 8 118-6 156-44 32-32 44-72 40-120z" />
    <path android:fillColor="#e8a90c" android:pathData="M356 150c42 62 36 148-26 198-58 46-146 44-204-4l2-11c64 26 136 20 184-24 46-42 58-100 36-157z" />
    <path android:fillColor="#a87a2a" android:pathData="M326 157l-8-34 28-8 11 36zM131 320l-5 25-18-8 3-17z" />
    <path android:strokeColor="#fff6d6" android:strokeWidth="18" android:strokeLineCap="round" android:strokeLineJoin="round" android:pathData="M152 168l42 36-42 36" />
  </group>
</vector>
