# Three films on glass that should reflect little in the visible. Layers are listed top first.
parameters:
  - {name: top, low: 20, high: 200}
  - {name: middle, low: 20, high: 200}
  - {name: bottom, low: 20, high: 200}
axis: {start: 400, stop: 750, points: 71}
quantity: reflectance
simulator:
  layers:
    - {shape: film, material: {n: 1.38}, thickness_nm: top}
    - {shape: film, material: {n: 2.1}, thickness_nm: middle}
    - {shape: film, material: {n: 1.63}, thickness_nm: bottom}
  substrate: {n: 1.52}
