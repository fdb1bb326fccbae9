version: 1
name: sempe
description: Constant time over both paths of each secure jump, whose outcome is hidden.
observation: [ct]
both_paths: true
