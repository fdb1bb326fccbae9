contract_execution_clause: [cond]
contract_observation_clause: [l1d, pc]
model_min_nesting: 2
model_max_nesting: 20
