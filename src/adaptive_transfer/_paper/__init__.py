"""The procedure of Reeve, Cannings and Samworth, in the order in which they build it.

1. `lepski`: adaptive neighbours, with a threshold for each labelled row.
2. `thresholds`: the decision tree of thresholds that errs least on target rows.
3. `candidates`: a tree and a sigma, together with the sample that gives the neighbours.
4. `procedure`: split the target, fit candidates on one half and choose on the other.

`model` takes the procedure from points in space to users' tables.
"""
