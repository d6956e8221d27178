language: python
prompt: Create the file app/parity.py with a function is_even(number) that returns True for an even integer and False for an odd one.
files:
  app/__init__.py: ""
imports: from app.parity import is_even
visible: |
  equal(is_even(2), True)
hidden: |
  equal([is_even(number) for number in (-3, -2, 0, 7)], [False, True, True, False])
solution:
  - path: app/parity.py
    put: |
      def is_even(number):
          return number % 2 == 0
