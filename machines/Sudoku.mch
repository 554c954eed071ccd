/* A sudoku. The PROPERTIES state the rules, and say nothing of how to solve it.

     bcheck eval grid --machine machines/Sudoku.mch     the solution
     bcheck machines/Sudoku.mch                         three states: the root, one solution, its initial state */
MACHINE Sudoku
DEFINITIONS
  DIGIT == 1..9;
  BANDS == {1..3, 4..6, 7..9}
CONSTANTS clues, grid
PROPERTIES
  // 0 is an empty square.
  clues = [
    [3, 0, 0, 0, 6, 0, 0, 1, 0],
    [0, 0, 0, 0, 9, 0, 0, 0, 2],
    [0, 0, 1, 3, 5, 0, 0, 7, 0],
    [0, 1, 0, 0, 0, 7, 0, 3, 0],
    [0, 0, 0, 0, 0, 6, 0, 0, 0],
    [0, 3, 4, 5, 0, 2, 0, 0, 0],
    [0, 5, 0, 0, 0, 0, 8, 0, 3],
    [4, 0, 0, 0, 0, 0, 0, 0, 1],
    [0, 0, 7, 8, 1, 0, 0, 0, 0]] &
  // Each row has every digit once.
  grid : DIGIT --> perm(DIGIT) &
  !(r, c).(r : DIGIT & c : DIGIT & clues(r)(c) /= 0 => grid(r)(c) = clues(r)(c)) &
  // So has each column,
  !c.(c : DIGIT => %r.(r : DIGIT | grid(r)(c)) : perm(DIGIT)) &
  // and each box.
  !(rows, columns).(rows : BANDS & columns : BANDS =>
    %(r, c).(r : rows & c : columns | grid(r)(c)) : rows * columns >->> DIGIT)
END
