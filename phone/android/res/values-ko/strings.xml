<?xml version="1.0" encoding="utf-8"?>
<resources>
  <string name="share_target">Banana와 페어링</string>

  <string name="address_title">내 릴레이</string>
  <string name="address_help">Banana 릴레이의 https 주소를 입력하거나 페어링 링크를 붙여 넣으세요. 키를 보관하는 앱을 릴레이가 제공하므로 신뢰하는 릴레이만 사용하세요.</string>
  <string name="address_offered">%1$s 릴레이의 링크입니다. 키를 보관하는 앱을 이 릴레이가 제공하게 됩니다. 신뢰하는 경우에만 연결하세요.</string>
  <string name="address_not_https">주소는 https://로 시작해야 합니다.</string>
  <string name="address_malformed">릴레이 주소가 아닙니다. https://relay.example.com과 같은 형식이어야 합니다.</string>
  <string name="address_cut_link">페어링 링크가 완전하지 않습니다. QR 코드를 다시 스캔하세요.</string>
  <string name="connect">연결</string>
  <string name="cancel">취소</string>
  <string name="change_relay">릴레이 변경</string>
  <string name="try_again">다시 시도</string>

  <string name="status_off">Banana가 꺼져 있습니다.</string>
  <string name="status_loading">%1$s에서 불러오는 중…</string>
  <string name="status_ready">실행 중: %1$s</string>
  <string name="status_failed">%1$s에서 불러올 수 없습니다: %2$s. 계속 시도합니다.</string>
  <string name="cause_status">상태 코드 %1$d 응답</string>
  <string name="cause_certificate">신뢰할 수 없는 인증서</string>
  <string name="cause_elsewhere">다른 페이지로 연결됨</string>
  <string name="cause_silent">Banana 앱이 시작되지 않음</string>
  <string name="cause_renderer">Android가 페이지를 종료함</string>
  <string name="cause_no_webview">Android System WebView가 없거나 업데이트 중</string>
  <string name="turn_off">끄기</string>
  <string name="no_browser">링크를 열 브라우저가 설치되어 있지 않습니다.</string>
  <string name="no_picker">사진을 고를 앱이 설치되어 있지 않습니다.</string>

  <string name="allow_notifications">알림이 꺼져 있습니다. 탭하여 켜세요.</string>
  <string name="allow_battery">배터리를 아끼려고 Android가 연결을 끊을 수 있습니다. 탭하여 방지하세요.</string>
  <string name="no_settings">설정의 앱, Banana에서 변경하세요.</string>

  <string name="channel_status">연결</string>
  <string name="channel_requests">요청</string>
  <string name="channel_long_requests">팝업에 담기에 너무 긴 요청</string>
  <string name="channel_news">질문과 끝난 턴</string>
  <string name="request_hidden">응답을 기다리는 요청이 있습니다</string>
  <string name="news_hidden">채팅에 새 소식이 있습니다</string>
  <string name="approve">승인</string>
  <string name="deny">거부</string>
  <string name="review">검토</string>
  <string name="unlock_first">휴대폰 잠금을 해제한 뒤 다시 응답하세요.</string>
</resources>
