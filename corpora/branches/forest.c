/* Kruskal's algorithm on a public graph, of whose edges a secret says which exist. */
int secret[6] = {1, 1, 1, 0, 1, 1};
unsigned char from[6] = {0, 1, 0, 2, 3, 1}, to[6] = {1, 2, 2, 3, 4, 4};
int component[5] = {0, 1, 2, 3, 4}, chosen;

void main(void) {
  for (int edge = 0; edge < 6; edge++) {
    int a = component[from[edge]], b = component[to[edge]];
    if (secret[edge] && a != b) {
      for (int node = 0; node < 5; node++) {
        if (component[node] == b) component[node] = a;
      }
      chosen++;
    }
  }
}
