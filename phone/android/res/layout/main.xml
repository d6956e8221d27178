<?xml version="1.0" encoding="utf-8"?>
<!-- Android 15 draws under the system bars and the keyboard; fitsSystemWindows keeps clear of them. -->
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
  android:layout_width="match_parent" android:layout_height="match_parent"
  android:fitsSystemWindows="true" android:orientation="vertical">

  <TextView android:id="@+id/reminder"
    android:layout_width="match_parent" android:layout_height="wrap_content"
    android:background="#ffd43b" android:padding="16dp" android:textColor="#221f18" />

  <FrameLayout android:id="@+id/page" android:layout_width="match_parent" android:layout_height="match_parent" />

  <LinearLayout android:id="@+id/waiting"
    android:layout_width="match_parent" android:layout_height="match_parent"
    android:gravity="center" android:orientation="vertical" android:padding="24dp">
    <TextView android:id="@+id/status"
      android:layout_width="wrap_content" android:layout_height="wrap_content"
      android:accessibilityLiveRegion="polite" android:gravity="center" android:paddingBottom="16dp" android:textSize="16sp" />
    <Button android:id="@+id/try_again"
      android:layout_width="wrap_content" android:layout_height="wrap_content" android:text="@string/try_again" />
    <Button android:id="@+id/change_relay"
      android:layout_width="wrap_content" android:layout_height="wrap_content" android:text="@string/change_relay" />
  </LinearLayout>

  <ScrollView android:id="@+id/form" android:layout_width="match_parent" android:layout_height="match_parent">
    <LinearLayout
      android:layout_width="match_parent" android:layout_height="wrap_content"
      android:orientation="vertical" android:padding="24dp">
      <TextView
        android:layout_width="wrap_content" android:layout_height="wrap_content"
        android:text="@string/address_title" android:textAppearance="?android:textAppearanceLarge" />
      <TextView android:id="@+id/help"
        android:layout_width="wrap_content" android:layout_height="wrap_content"
        android:labelFor="@+id/address" android:paddingVertical="16dp" android:textSize="16sp" />
      <EditText android:id="@id/address"
        android:layout_width="match_parent" android:layout_height="wrap_content"
        android:hint="@string/address_hint" android:imeOptions="actionGo|flagNoPersonalizedLearning"
        android:importantForAutofill="no" android:inputType="textUri" android:saveEnabled="false" />
      <Button android:id="@+id/connect"
        android:layout_width="match_parent" android:layout_height="wrap_content"
        android:filterTouchesWhenObscured="true" android:text="@string/connect" />
      <Button android:id="@+id/cancel"
        android:layout_width="match_parent" android:layout_height="wrap_content" android:text="@string/cancel" />
    </LinearLayout>
  </ScrollView>
</LinearLayout>
