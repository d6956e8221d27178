language: python
prompt: median in app/stats.py is wrong for lists of even length, where it should give the mean of the middle two. It should also raise ValueError for an empty list, and must not reorder the caller's list.
files:
  app/stats.py: |
    def median(values):
        values.sort()
        return values[len(values) // 2]
imports: from app.stats import median
visible: |
  equal(median([4, 1, 3, 2]), 2.5)
hidden: |
  equal(median([9, 1, 5]), 5)
  raises(ValueError, median, [])
  values = [3, 1, 2]; median(values); equal(values, [3, 1, 2])
solution:
  - path: app/stats.py
    put: |
      import statistics


      def median(values):
          return statistics.median(values)
