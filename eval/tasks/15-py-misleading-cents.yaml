language: python
prompt: Some invoice totals come out a few cents low. The tax rounding in app/invoice.py is the suspect. Fix it so that every amount the program shows is exact.
files:
  app/invoice.py: |
    from app.prices import to_cents


    def total(lines, tax_percent):
        """The total in cents. Tax is rounded half up."""
        net = sum(to_cents(price) * count for price, count in lines)
        return net + (net * tax_percent + 50) // 100
  app/refund.py: |
    from app.prices import to_cents


    def refund(price):
        return -to_cents(price)
  app/prices.py: |
    def to_cents(text):
        """Read a price such as "1,299.5" or "-0.29"."""
        return int(float(text.replace(",", "")) * 100)
imports: |
  from app.invoice import total
  from app.refund import refund
visible: |
  equal(total([("19.99", 3)], 0), 5997)
hidden: |
  equal([refund(price) for price in ("0.29", "-0.29", "1,299.5", "7")], [-29, 29, -129950, -700])
  equal(total([("0.25", 1)], 10), 28)
solution:
  - { path: app/prices.py, find: int(float, put: round(float }
