language: python
prompt: build_order in app/order.py lists shared dependencies twice, crashes on a dependency that has no entry of its own, and overflows the stack on cycles and on chains of thousands. Make it do what its docstring says.
files:
  app/errors.py: |
    class CycleError(Exception):
        pass
  app/order.py: |
    def build_order(needs):
        """List each target once, after all that it needs.

        Of the targets that are ready, the alphabetically first always comes next.
        A cycle raises app.errors.CycleError. The argument is left as it was.
        """
        order = []

        def visit(target):
            for needed in needs[target]:
                visit(needed)
            order.append(target)

        for target in needs:
            visit(target)
        return order
imports: |
  from app.errors import CycleError
  from app.order import build_order
visible: |
  equal(build_order({"a": ["c"], "b": ["c"], "c": []}), ["c", "a", "b"])
hidden: |
  needs = {"a": ["z", "z"], "c": ["b"]}; equal(build_order(needs), ["b", "c", "z", "a"]); equal(needs, {"a": ["z", "z"], "c": ["b"]})
  for needs in ({"a": ["a"]}, {"a": ["b"], "b": ["a"], "c": []}): raises(CycleError, build_order, needs)
  equal(build_order({str(step): [str(step + 1)] for step in range(3000)})[:2], ["3000", "2999"])
solution:
  - path: app/order.py
    put: |
      import graphlib
      import heapq

      from app.errors import CycleError


      def build_order(needs):
          graph = graphlib.TopologicalSorter(needs)
          try:
              graph.prepare()
          except graphlib.CycleError as error:
              raise CycleError(error.args[1]) from error
          order, ready = [], []
          while graph.is_active():
              for target in graph.get_ready():
                  heapq.heappush(ready, target)
              order.append(heapq.heappop(ready))
              graph.done(order[-1])
          return order
