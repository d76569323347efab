module apply

go 1.21
