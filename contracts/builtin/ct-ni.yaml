version: 1
name: ct-ni
description: The actor named observer may learn its own data, and of the others only what ct-seq exposes.
observation: [ct]
observer_data: true
