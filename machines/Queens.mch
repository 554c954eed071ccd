/* Put n queens on a board of n by n squares, so that none attacks another.

     bcheck find machines/Queens.mch btrue --const n=50     one solution
     bcheck machines/Queens.mch                             all 92 for n = 8: each is a valuation of the constants */
MACHINE Queens
CONSTANTS n, row
PROPERTIES
  n = 8 &
  // The queen of each column has a row to herself ...
  row : 1..n >-> 1..n &
  // ... and shares no diagonal with a queen to her right.
  !(left, right).(left : 1..n & right : 1..n & left < right =>
    row(left) + (right - left) /= row(right) &
    row(left) - (right - left) /= row(right))
END
