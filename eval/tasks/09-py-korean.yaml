language: python
prompt: app/josa.py의 with_object는 항상 "를"을 붙입니다. 마지막 글자에 받침이 있으면 "을"을, 없으면 "를"을 붙이도록 고쳐 주세요. 한글 음절로 끝나지 않는 단어에는 "을(를)"을 붙입니다.
files:
  app/josa.py: |
    def with_object(word):
        """단어 뒤에 목적격 조사를 붙인다."""
        return word + "를"
imports: from app.josa import with_object
visible: |
  equal(with_object("책"), "책을")
hidden: |
  equal([with_object(word) for word in ("바나나", "파일", "가", "힣")], ["바나나를", "파일을", "가를", "힣을"])
  equal([with_object(word) for word in ("API", "漢")], ["API을(를)", "漢을(를)"])
solution:
  - path: app/josa.py
    find: return word + "를"
    put: |-
      if not "가" <= word[-1:] <= "힣":
              return word + "을(를)"
          return word + ("을" if (ord(word[-1]) - ord("가")) % 28 else "를")
