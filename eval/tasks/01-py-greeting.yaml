language: python
prompt: In app/greeting.py, greet returns "Helo". Change "Helo" to "Hello".
files:
  app/greeting.py: |
    def greet(name):
        return f"Helo, {name}!"
imports: from app.greeting import greet
visible: |
  equal(greet("Ada")[:5], "Hello")
hidden: |
  equal(greet("Min"), "Hello, Min!")
solution:
  - { path: app/greeting.py, find: Helo, put: Hello }
