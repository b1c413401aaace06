# A titania pillar on glass, lit through the glass. Its diameter is free.
parameters:
  - {name: d, low: 50, high: 220}
axis: [532]
simulator:
  period_nm: 250
  layers:
    - {shape: disc, width_nm: d, material: {n: 2.4}, thickness_nm: 600}
  substrate: {n: 1.46}
  lit_from: below
