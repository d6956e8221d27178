language: python
prompt: Items put in one shopping cart turn up in other customers' receipts. Find the cause and fix it.
files:
  app/cart.py: |
    class Cart:
        def __init__(self, items=[]):
            self.items = items

        def add(self, name, cents):
            self.items.append((name, cents))
  app/receipt.py: |
    def receipt(cart):
        return [f"{name}: {cents / 100:.2f}" for name, cents in cart.items]
imports: |
  from app.cart import Cart
  from app.receipt import receipt
visible: |
  Cart().add("tea", 250); equal(receipt(Cart()), [])
hidden: |
  cart = Cart(); cart.add("jam", 300); equal((receipt(cart), receipt(cart)), (["jam: 3.00"], ["jam: 3.00"]))
  equal(receipt(Cart([("egg", 50)])), ["egg: 0.50"])
  saved = [("egg", 50)]; first, second = Cart(saved), Cart(saved); first.add("tea", 1); equal(len(second.items), 1)
solution:
  - { path: app/cart.py, find: "items=[]", put: items=() }
  - { path: app/cart.py, find: self.items = items, put: self.items = list(items) }
