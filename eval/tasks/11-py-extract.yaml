language: python
prompt: app/signup.py and app/invite.py each tidy an email address in the same way. Move that into normalize_email(text) in a new app/emails.py, and have both use it. Behaviour stays the same.
files:
  app/signup.py: |
    def sign_up(users, email):
        name, _, domain = email.strip().rpartition("@")
        if not name or not domain:
            raise ValueError("not an email address")
        users.add(f"{name}@{domain.lower()}")
  app/invite.py: |
    def invite(email):
        name, _, domain = email.strip().rpartition("@")
        if not name or not domain:
            raise ValueError("not an email address")
        return f"To: {name}@{domain.lower()}"
imports: |
  import inspect
  from app import emails, invite, signup
visible: |
  equal(emails.normalize_email(" a@B.example "), "a@b.example")
hidden: |
  users = set(); signup.sign_up(users, "Ann@X.example"); equal(users, {"Ann@x.example"})
  equal(invite.invite(" Bo@Y.example"), "To: Bo@y.example")
  raises(ValueError, emails.normalize_email, "nobody")
  for source in map(inspect.getsource, (invite, signup)): equal(("normalize_email(" in source, "rpartition" in source), (True, False))
solution:
  - path: app/emails.py
    put: |
      def normalize_email(text):
          name, _, domain = text.strip().rpartition("@")
          if not name or not domain:
              raise ValueError("not an email address")
          return f"{name}@{domain.lower()}"
  - path: app/signup.py
    put: |
      from app.emails import normalize_email


      def sign_up(users, email):
          users.add(normalize_email(email))
  - path: app/invite.py
    put: |
      from app.emails import normalize_email


      def invite(email):
          return f"To: {normalize_email(email)}"
