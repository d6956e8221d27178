language: python
prompt: Add begin(), commit() and rollback() to Store. Transactions nest, so an outer rollback undoes an inner commit. With none open, commit and rollback raise RuntimeError. Listeners hear of changes, in order, only when the outermost transaction commits, and never of those rolled back. keys_with must stay right throughout.
files:
  app/index.py: |
    class Index:
        def __init__(self):
            self.keys = {}

        def add(self, key, value):
            self.keys.setdefault(value, set()).add(key)

        def remove(self, key, value):
            self.keys[value].discard(key)
  app/store.py: |
    from app.index import Index


    class Store:
        def __init__(self):
            self.values = {}
            self.index = Index()
            self.listeners = []

        def set(self, key, value):
            if key in self.values:
                self.index.remove(key, self.values[key])
            self.values[key] = value
            self.index.add(key, value)
            self._announce(key)

        def delete(self, key):
            self.index.remove(key, self.values.pop(key))
            self._announce(key)

        def keys_with(self, value):
            return sorted(self.index.keys.get(value, ()))

        def _announce(self, key):
            for listener in self.listeners:
                listener(key)
imports: from app.store import Store
visible: |
  store = Store(); store.begin(); store.set("a", 1); store.rollback(); equal(store.values, {})
hidden: |
  store = Store(); store.set("a", None); store.begin(); store.begin(); store.delete("a"); store.set("b", None); store.commit(); equal(store.keys_with(None), ["b"]); store.rollback(); equal((store.values, store.keys_with(None)), ({"a": None}, ["a"]))
  store = Store(); heard = []; store.listeners.append(heard.append); store.begin(); store.set("a", 1); store.begin(); store.set("b", 1); store.rollback(); store.begin(); store.set("c", 1); store.commit(); equal(heard, []); store.commit(); store.delete("a"); equal(heard, ["a", "c", "a"])
  raises(RuntimeError, Store().commit); raises(RuntimeError, Store().rollback)
solution:
  - { path: app/store.py, find: from app.index, put: "from copy import deepcopy\n\nfrom app.index" }
  - path: app/store.py
    find: self.listeners = []
    put: |-
      self.listeners = []
              self.open = []

          def begin(self):
              self.open.append((dict(self.values), deepcopy(self.index), []))

          def commit(self):
              for key in self._close()[2]:
                  self._announce(key)

          def rollback(self):
              self.values, self.index, _ = self._close()

          def _close(self):
              if not self.open:
                  raise RuntimeError("no transaction is open")
              return self.open.pop()
  - path: app/store.py
    find: for listener in
    put: |-
      if self.open:
                  self.open[-1][2].append(key)
                  return
              for listener in
