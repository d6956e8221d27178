language: python
prompt: Implement parse_duration in app/duration.py as its docstring says.
files:
  app/duration.py: |
    def parse_duration(text):
        """Return the milliseconds in a text such as "1h30m" or "2s 500ms".

        The units are h, m, s and ms, in either case. Each may come once, in that
        order, straight after a whole number. Spaces may surround the parts.
        Anything else, an empty text included, raises ValueError.
        """
        raise NotImplementedError
imports: from app.duration import parse_duration
visible: |
  equal(parse_duration("1h30m"), 5400000)
hidden: |
  equal([parse_duration(text) for text in ("5ms", " 2S 500Ms ", "1m1ms", "0s")], [5, 2500, 60001, 0])
  for text in ("", " ", "10", "1s1m", "1s1s", "1.5h", "-1s", "1 s", "1sx"): raises(ValueError, parse_duration, text)
solution:
  - path: app/duration.py
    find: raise NotImplementedError
    put: |-
      import re

          units = {"h": 3600000, "m": 60000, "s": 1000, "ms": 1}
          match = re.fullmatch("".join(rf"(?:(\d+){unit} *)?" for unit in units), text.strip().lower())
          if not match or not any(match.groups()):
              raise ValueError(text)
          return sum(int(count or 0) * size for count, size in zip(match.groups(), units.values()))
