"""What the mathematics means: from syntax to the checker's trees and theories."""
